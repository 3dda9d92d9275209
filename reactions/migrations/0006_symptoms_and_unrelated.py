from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reactions", "0005_review_of_notes"),
    ]

    operations = [
        migrations.AddField(
            model_name="reaction",
            name="symptoms",
            field=models.JSONField(
                blank=True,
                default=list,
                help_text="Excerpts of the output that the Card worked for",
            ),
        ),
        migrations.AlterField(
            model_name="reaction",
            name="outcome_status",
            field=models.CharField(
                blank=True,
                choices=[
                    ("worked", "Worked"),
                    ("partly", "Partly"),
                    ("failed", "Failed"),
                    ("unrelated", "Unrelated"),
                ],
                max_length=10,
            ),
        ),
    ]

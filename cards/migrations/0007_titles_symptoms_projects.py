from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cards", "0006_queue_indexes"),
    ]

    operations = [
        migrations.AddField(
            model_name="card",
            name="given_symptoms",
            field=models.JSONField(
                blank=True,
                default=list,
                help_text="Excerpts of output that its author gave",
                verbose_name="symptoms",
            ),
        ),
        migrations.AddField(
            model_name="card",
            name="given_title",
            field=models.CharField(blank=True, default="", max_length=140, verbose_name="title"),
        ),
        migrations.AddField(
            model_name="card",
            name="project",
            field=models.CharField(blank=True, db_index=True, default="", max_length=255),
        ),
    ]

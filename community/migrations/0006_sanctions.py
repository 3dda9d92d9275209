import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("community", "0005_review_of_entries"),
        ("pairs", "0006_seek_tokens_see_public"),
    ]

    operations = [
        migrations.CreateModel(
            name="Sanction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "digest",
                    models.CharField(
                        db_index=True,
                        help_text="A keyed hash of an identity or an address",
                        max_length=64,
                    ),
                ),
                ("suspended", models.BooleanField()),
                ("barred", models.BooleanField(help_text="Staff had revoked the pair's standing")),
                (
                    "pair",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="sanctions",
                        to="pairs.pair",
                    ),
                ),
            ],
        ),
    ]

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cards", "0009_settle_stored_versions"),
        ("pairs", "0006_seek_tokens_see_public"),
    ]

    operations = [
        migrations.CreateModel(
            name="CardSymptom",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("given", "Its author gave it"),
                            ("quoted", "The Card quotes it"),
                            ("outcome", "A pair for whom the Card worked added it"),
                        ],
                        max_length=10,
                    ),
                ),
                ("phrase_1", models.BigIntegerField(db_index=True)),
                ("phrase_2", models.BigIntegerField()),
                ("phrase_3", models.BigIntegerField()),
                (
                    "shared",
                    models.BooleanField(
                        default=True, help_text="If not, it is for `taught_by` alone"
                    ),
                ),
                (
                    "removed",
                    models.BooleanField(default=False, help_text="The Card's author removed it"),
                ),
                (
                    "card",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="symptom_rows",
                        to="cards.card",
                    ),
                ),
                (
                    "taught_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="pairs.pair",
                    ),
                ),
            ],
        ),
    ]

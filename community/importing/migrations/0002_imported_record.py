import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    """Renames the model alone. Its table keeps its name."""

    dependencies = [("importing", "0001_initial")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel("Note", "ImportedRecord"),
                migrations.AlterModelTable("ImportedRecord", "importing_note"),
                migrations.AlterField(
                    "ImportedRecord",
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="records",
                        to="importing.import",
                    ),
                ),
                migrations.AlterField(
                    "ImportedRecord",
                    "card",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="import_records",
                        to="cards.card",
                    ),
                ),
            ]
        )
    ]

from typing import Any

from django.db import migrations

BLANKED = "•••"


def without_blanks(value: Any) -> Any:
    return [without_blanks(item) for item in value if item != BLANKED] if isinstance(value, list) else value


def mend_summaries(apps: Any, schema_editor: Any) -> None:
    """Erasing a student used to blank any text of a summary that resembled their code, a period's key included."""
    for upload in apps.get_model("imports", "Import").objects.all():
        mended = {name: without_blanks(value) for name, value in upload.summary.items()}
        if mended != upload.summary:
            upload.summary = mended
            upload.save(update_fields=["summary"])


class Migration(migrations.Migration):
    dependencies = [("imports", "0002_one_flow")]
    operations = [migrations.RunPython(mend_summaries)]

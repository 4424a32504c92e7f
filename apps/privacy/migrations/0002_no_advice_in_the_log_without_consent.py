from typing import Any

from django.db import migrations


def remove_advice_from_log(apps: Any, schema_editor: Any) -> None:
    withdrawn = apps.get_model("students", "Student")._base_manager.filter(consent="withdrawn").values("pk")
    entries = apps.get_model("schools", "AuditEntry")._base_manager
    entries.filter(student_id__in=withdrawn, message__code__startswith="electives.").update(
        message={"code": "privacy.advice_removed", "values": {}}
    )


class Migration(migrations.Migration):
    dependencies = [("site", "0001_initial"), ("schools", "0002_log_codes")]

    operations = [migrations.RunPython(remove_advice_from_log)]

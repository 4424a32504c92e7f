import json
from bisect import bisect_right
from typing import Any

from django.db import migrations, models

CUTS = (3.5, 5.0, 6.5, 8.0)


def count_bands(apps: Any, schema_editor: Any) -> None:
    histogram = apps.get_model("students", "MarkHistogram")
    rows = []
    for pk, counts in histogram._base_manager.values_list("pk", "counts").iterator():
        bands = [0] * (len(CUTS) + 1)
        for mark, students in counts.items():
            if not mark[0].isalpha():
                bands[bisect_right(CUTS, round(float(mark), 9))] += students
        rows.append((json.dumps(bands), pk))
    with schema_editor.connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {histogram._meta.db_table} SET bands = %s WHERE id = %s", rows)


class Migration(migrations.Migration):
    dependencies = [("students", "0002_named_exams_and_versions")]

    operations = [
        migrations.AddField("markhistogram", "bands", models.JSONField(default=list), preserve_default=False),
        migrations.RunPython(count_bands, migrations.RunPython.noop),
    ]

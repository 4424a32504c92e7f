"""A pooled model is an outlook. A pooled tree can still be read, and is no longer offered."""

from typing import Any

from django.db import migrations, models


def keep_trees(apps: Any, schema_editor: Any) -> None:
    pooled = apps.get_model("comparison", "PooledModel").objects
    for pk, version, drawn_from in list(pooled.values_list("pk", "version", "drawn_from")):
        tree = {
            "tree": version["model_json"]["tree"],
            "report": version["report"],
            "answer": version["labels_json"]["kind"],
            "term": version["inputs_json"]["slots"][0].split(":")[1],
            "subjects": version["inputs_json"]["subjects"],
            "drawn_from": drawn_from,
        }
        pooled.filter(pk=pk).update(grade=version["grade"], students=version["students"], tree=tree, is_offered=False)


class Migration(migrations.Migration):
    dependencies = [("comparison", "0003_exam_figures")]

    operations = [
        migrations.AddField("pooledmodel", "grade", models.PositiveSmallIntegerField(default=0), False),
        migrations.AddField("pooledmodel", "for_admitted", models.BooleanField(default=False)),
        migrations.AddField("pooledmodel", "students", models.PositiveIntegerField(default=0), False),
        migrations.AddField("pooledmodel", "outlook", models.JSONField(null=True)),
        migrations.AddField("pooledmodel", "tree", models.JSONField(null=True)),
        migrations.RunPython(keep_trees),
        migrations.RemoveField("pooledmodel", "version"),
        migrations.RemoveField("pooledmodel", "drawn_from"),
    ]

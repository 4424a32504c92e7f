from typing import Any

from django.db import migrations, models


def read_slot(key: str) -> list[Any]:
    offset, term, kind = key.split(":")
    return [int(offset), term, kind]


def type_warning(question: Any) -> dict[str, Any]:
    recipe, inputs = question["recipe"], question["inputs"]
    labels = recipe["labels"]
    return {
        "year": recipe["advised"]["year"],
        "grade": recipe["advised"]["grade"],
        "learned_years": [group["year"] for group in recipe["learn_from"]],
        "subject": labels["subjects"][0],
        "pass_mark": labels["pass_mark"],
        "later": read_slot(labels["slot"]),
        "inputs": {**inputs, "slots": [read_slot(key) for key in inputs["slots"]]},
    }


def type_questions(apps: Any, schema_editor: Any) -> None:
    studies = apps.get_model("studies", "Study").objects.using(schema_editor.connection.alias)
    for pk, kind, question in list(studies.values_list("pk", "kind", "question")):
        typed = question and {"type": kind, "format": 1, **(type_warning(question) if kind == "warning" else question)}
        studies.filter(pk=pk).update(question=typed or None)


class Migration(migrations.Migration):
    dependencies = [("studies", "0001_initial")]

    operations = [
        migrations.AlterField("study", "question", models.JSONField(null=True)),
        migrations.RunPython(type_questions),
    ]

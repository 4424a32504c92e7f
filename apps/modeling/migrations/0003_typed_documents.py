"""A model's documents are typed, and a slot is stored as its three parts. No advice is given by a baseline tree."""

from typing import Any

from django.db import migrations


def split_slots(document: Any) -> Any:
    def split(key: str) -> list[Any]:
        offset, term, kind = key.split(":")
        return [int(offset), term, kind]

    if document:
        if "slots" in document:
            document["slots"] = [split(key) for key in document["slots"]]
        if document.get("slot"):
            document["slot"] = split(document["slot"])
        split_slots(document.get("labels"))
    return document


def convert(apps: Any, schema_editor: Any) -> None:
    models = apps.get_model("modeling", "StoredModel")._base_manager
    for model in list(models.values("pk", "inputs", "labels", "recipe")):
        models.filter(pk=model.pop("pk")).update(**{name: split_slots(each) for name, each in model.items() if each})
    jobs = apps.get_model("jobs", "Job")._base_manager.filter(kind__in=["modeling.train", "studies.warn"])
    for pk, arguments in list(jobs.values_list("pk", "arguments")):
        split_slots(arguments.get("recipe"))
        jobs.filter(pk=pk).update(arguments=arguments)


class Migration(migrations.Migration):
    dependencies = [("modeling", "0002_stored_outlook"), ("jobs", "0001_initial")]

    operations = [
        migrations.RenameField("storedmodel", "inputs_json", "inputs"),
        migrations.RenameField("storedmodel", "labels_json", "labels"),
        migrations.RenameField("storedmodel", "recipe_json", "recipe"),
        migrations.RenameField("storedmodel", "model_json", "fitted"),
        migrations.RemoveField("storedmodel", "baseline_json"),
        migrations.RunPython(convert),
    ]

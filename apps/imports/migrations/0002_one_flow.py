from typing import Any

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models
from django.db.models.functions import Length


def size_drafts(apps: Any, schema_editor: Any) -> None:
    apps.get_model("imports", "Draft").objects.update(size=Length("cells"))


def reword_waiting_jobs(apps: Any, schema_editor: Any) -> None:
    """They were confirmed by a draft's version. `seen` is None to go ahead, and blank to refuse."""
    versions = dict(apps.get_model("imports", "Draft").objects.values_list("upload", "version"))
    for job in apps.get_model("jobs", "Job").objects.filter(kind="imports.apply").exclude(state="done"):
        import_id = job.arguments["import_id"]
        seen = None if versions.get(import_id) == job.arguments["version"] else ""
        job.arguments = {"import_id": import_id, "seen": seen, "choices": "", "language": "vi"}
        job.save(update_fields=["arguments"])


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0001_initial"),
        ("imports", "0001_initial"),
        ("schools", "0003_held_links_and_erasures"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="draft",
            name="size",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="import",
            name="arguments",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="import",
            name="kind",
            field=models.CharField(default="gradebook", max_length=30),
        ),
        migrations.AddField(
            model_name="import",
            name="next_url",
            field=models.CharField(blank=True, max_length=2000),
        ),
        migrations.AddField(
            model_name="layout",
            name="taught_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="imports.import"
            ),
        ),
        migrations.AlterField(
            model_name="draft",
            name="school",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="schools.school"
            ),
        ),
        migrations.AlterField(
            model_name="draft",
            name="sheet_labels",
            field=models.JSONField(default=list),
        ),
        migrations.AlterField(
            model_name="import",
            name="school",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="schools.school"
            ),
        ),
        migrations.AlterField(
            model_name="import",
            name="state",
            field=models.CharField(
                choices=[
                    ("unread", "Being read"),
                    ("draft", "Not confirmed"),
                    ("handed_over", "Waiting for the principal"),
                    ("applied", "Imported"),
                    ("undone", "Undone"),
                    ("abandoned", "Discarded"),
                ],
                default="draft",
                max_length=12,
            ),
        ),
        migrations.CreateModel(
            name="DrawnPage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("url", models.TextField()),
                ("language", models.CharField(max_length=10)),
                ("form", models.TextField(null=True)),
                ("html", models.TextField(blank=True)),
                ("asked_at", models.DateTimeField(auto_now_add=True)),
                (
                    "draft",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="pages", to="imports.draft"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FilePiece",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("file_number", models.PositiveSmallIntegerField()),
                ("file_name", models.CharField(max_length=255)),
                ("content", models.BinaryField()),
                (
                    "upload",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="pieces", to="imports.import"
                    ),
                ),
            ],
        ),
        migrations.RunPython(size_drafts),
        migrations.RunPython(reword_waiting_jobs),
    ]

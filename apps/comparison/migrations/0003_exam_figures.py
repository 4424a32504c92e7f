from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def move_unsent_lists(apps: Any, schema_editor: Any) -> None:
    """They become drafts of the upload flow, which their authors find under “Bring in data”."""
    unsent = apps.get_model("comparison", "ExamList").objects.filter(sent_at=None)
    for each in unsent.exclude(cells=None):
        upload = apps.get_model("imports", "Import").objects.create(
            kind="exam_list", uploader_id=each.author_id, file_names=each.file_name, next_url="/compare/data/exams/"
        )
        apps.get_model("imports", "Draft").objects.create(upload=upload, cells=each.cells, size=len(each.cells))
    unsent.delete()
    jobs = apps.get_model("jobs", "Job").objects.filter(kind__in=["comparison.outline", "comparison.send"])
    jobs.filter(state__in=["queued", "running"]).update(state="done", result_url="/compare/data/")


class Migration(migrations.Migration):
    dependencies = [
        ("comparison", "0002_named_exams"),
        ("imports", "0002_one_flow"),
        ("schools", "0003_held_links_and_erasures"),
    ]

    operations = [
        migrations.RunPython(move_unsent_lists),
        migrations.RemoveField(
            model_name="examlist",
            name="cells",
        ),
        migrations.RemoveField(
            model_name="examlist",
            name="outline",
        ),
        migrations.AddField(
            model_name="examlist",
            name="is_entrance",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="StoredCount",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=200)),
                ("content", models.TextField()),
                ("at", models.DateTimeField()),
                (
                    "department",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="schools.department"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ExamFigure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("year", models.PositiveSmallIntegerField()),
                (
                    "term",
                    models.CharField(choices=[("1", "Term 1"), ("2", "Term 2"), ("year", "Whole year")], max_length=4),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("average", "Report average"),
                            ("midterm", "Mid-term test"),
                            ("final", "Final test"),
                            ("external", "Outside exam"),
                        ],
                        max_length=10,
                    ),
                ),
                ("exam", models.CharField(blank=True, db_default="", default="", max_length=60)),
                ("grade", models.PositiveSmallIntegerField()),
                ("subject", models.CharField(max_length=80)),
                ("numbers", models.PositiveIntegerField()),
                ("total", models.FloatField()),
                ("squares", models.FloatField()),
                ("counts", models.JSONField()),
                ("entrance_sums", models.JSONField(null=True)),
                (
                    "exam_list",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="figures", to="comparison.examlist"
                    ),
                ),
                (
                    "school",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="schools.school"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("year", "term", "kind", "exam", "grade", "subject", "school"), name="exam_figure_once"
                    )
                ],
            },
        ),
    ]

from typing import Any

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

FIELDS = {
    "Kĩ thuật": ["A00", "A01", "C01", "D07"],
    "Công nghệ thông tin": ["A00", "A01", "D01"],
    "Y dược": ["A00", "B00"],
    "Khoa học tự nhiên và nông nghiệp": ["A00", "B00", "D07"],
    "Kinh tế và kinh doanh": ["A00", "A01", "D01", "D07"],
    "Luật": ["A00", "C00", "D01"],
    "Khoa học xã hội và báo chí": ["C00", "D01"],
    "Ngôn ngữ nước ngoài": ["A01", "D01"],
}


def add_fields(apps: Any, _editor: Any) -> None:
    """Schools that have admission groups get the usual fields of study, as far as their groups reach."""
    groups, fields = (apps.get_model("rounds", name)._base_manager for name in ("AdmissionGroup", "StudyField"))
    for school_id in sorted(set(groups.values_list("school", flat=True))):
        known = set(groups.filter(school=school_id).values_list("code", flat=True))
        for name, codes in FIELDS.items():
            if kept := [code for code in codes if code in known]:
                fields.create(school_id=school_id, name=name, group_codes=kept)


def add_option_ids(apps: Any, _editor: Any) -> None:
    """A refusal named its option only by name. One that has been renamed since is found by the wish's number."""
    runs, placements, wishes = (
        apps.get_model("rounds", name)._base_manager for name in ("Allocation", "Placement", "Wish")
    )
    for run in runs.all():
        ids = dict(run.round.options.values_list("name", "pk"))
        refused = [each for each in placements.filter(allocation=run) if each.refusals]
        for placement in refused:
            for rank, refusal in enumerate(placement.refusals, start=1):
                wish = wishes.filter(entry=placement.entry_id, rank=rank).values_list("option", flat=True)
                refusal.append(ids.get(refusal[0]) or wish.first() or 0)
        placements.bulk_update(refused, ["refusals"], 500)


class Migration(migrations.Migration):
    dependencies = [
        ("rounds", "0001_initial"),
        ("schools", "0002_log_codes"),
        ("students", "0002_named_exams_and_versions"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="entry",
            name="given_score",
            field=models.FloatField(blank=True, null=True, verbose_name="Priority score set by the principal"),
        ),
        migrations.AddField(
            model_name="entry",
            name="is_class_fixed",
            field=models.BooleanField(default=False, verbose_name="Moved to this class by hand"),
        ),
        migrations.AlterField(
            model_name="round",
            name="period_key",
            field=models.CharField(blank=True, max_length=80),
        ),
        migrations.CreateModel(
            name="StudyField",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=80, verbose_name="Field of study")),
                ("group_codes", models.JSONField()),
                (
                    "school",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="schools.school"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="FamilyReport",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("year", models.PositiveSmallIntegerField(verbose_name="School year")),
                ("marks", models.JSONField(default=dict, verbose_name="Marks reported by the family")),
                ("favourites", models.JSONField(default=list, verbose_name="Favourite subjects")),
                ("outlooks", models.JSONField(default=dict, verbose_name="Expected marks")),
                ("scores", models.JSONField(default=dict, editable=False)),
                ("at", models.DateTimeField(auto_now=True, verbose_name="Reported at")),
                (
                    "school",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="schools.school"
                    ),
                ),
                (
                    "student",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="family_reports",
                        to="students.student",
                    ),
                ),
                (
                    "study_field",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="rounds.studyfield",
                        verbose_name="Intended field of study",
                    ),
                ),
            ],
            options={
                "verbose_name": "Reported by the family",
                "constraints": [models.UniqueConstraint(fields=("student", "year"), name="family_report_once")],
            },
        ),
        migrations.CreateModel(
            name="Typist",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="typists", to="rounds.round"
                    ),
                ),
                (
                    "school",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="schools.school"
                    ),
                ),
                (
                    "teacher",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("round", "teacher"), name="typist_once")],
            },
        ),
        migrations.RunPython(add_fields),
        migrations.RunPython(add_option_ids),
    ]

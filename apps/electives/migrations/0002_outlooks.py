"""Advice gets an outlook in each elective, and is known to be fresh by its student's card version."""

from typing import Any

import django.db.models.deletion
from django.db import migrations, models
from django.db.models import OuterRef, Q, Subquery, Sum
from django.db.models.functions import Coalesce


def convert(apps: Any, schema_editor: Any) -> None:
    """A stamp was the sum of the ids of the cards that were read. Where it still is, the advice stays fresh."""
    cards, students = (apps.get_model("students", name)._base_manager for name in ("ReportCard", "Student"))
    for batch in apps.get_model("electives", "Batch")._base_manager.all():
        slots = [key.split(":") for key in batch.inputs_json["slots"]]
        batch.periods = sorted([batch.cohort_year + int(offset), term, kind, ""] for offset, term, kind in slots)
        batch.save(update_fields=["periods"])
        read = Q(*(Q(year=year, term=term, kind=kind) for year, term, kind, _ in batch.periods), pk=0, _connector=Q.OR)
        stamps = cards.filter(read, student=OuterRef("student")).values("student").annotate(sum=Sum("pk")).values("sum")
        advice = apps.get_model("electives", "Recommendation")._base_manager.filter(batch=batch)
        advice.filter(card_stamp=Coalesce(Subquery(stamps), 0, output_field=models.BigIntegerField())).update(
            cards_version=Subquery(students.filter(pk=OuterRef("student")).values("cards_version"))
        )
    schema_editor.connection.check_constraints()  # PostgreSQL alters no table that has checks pending


class Migration(migrations.Migration):
    dependencies = [
        ("electives", "0001_initial"),
        ("modeling", "0002_stored_outlook"),
        ("students", "0002_named_exams_and_versions"),
    ]

    operations = [
        migrations.RenameField("batch", "speakers", "links"),
        migrations.AddField("batch", "periods", models.JSONField(default=list)),
        migrations.AddField(
            "batch",
            "outlook",
            models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="batches",
                to="modeling.storedoutlook",
            ),
        ),
        migrations.AddField(
            "recommendation",
            "cards_version",
            models.BigIntegerField(default=-1, editable=False),
            preserve_default=False,
        ),
        migrations.AddField(
            "recommendation", "latest_marks", models.JSONField(default=dict, verbose_name="Latest marks")
        ),
        migrations.AddField(
            "recommendation", "outlooks", models.JSONField(default=dict, verbose_name="Expected marks")
        ),
        migrations.RunPython(convert),
    ]

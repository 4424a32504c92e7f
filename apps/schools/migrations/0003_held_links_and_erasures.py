from datetime import timedelta
from typing import Any

import django.db.models.deletion
from django.db import migrations, models
from django.utils import timezone


def hold_links_that_are_out(apps: Any, schema_editor: Any) -> None:
    issued = apps.get_model("schools", "AuditEntry")._base_manager.filter(
        message__code="schools.link_issued", actor__role="department", at__gt=timezone.now() - timedelta(days=7)
    )
    principals = apps.get_model("schools", "User")._base_manager.filter(role="principal")
    for entry in issued:
        unused = principals.filter(username=entry.message["values"]["username"])
        # Who set their first password since then has used the link.
        used = apps.get_model("schools", "AuditEntry")._base_manager.filter(
            message__code="schools.password_set", at__gt=entry.at
        )
        unused.exclude(pk__in=used.values("actor")).update(link_held_since=timezone.now())


class Migration(migrations.Migration):
    dependencies = [
        ("schools", "0002_log_codes"),
    ]

    operations = [
        migrations.AddField(
            model_name="user",
            name="link_held_since",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="user",
            name="times_switched_off",
            field=models.PositiveIntegerField(default=0, editable=False),
        ),
        migrations.CreateModel(
            name="Erasure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(auto_now_add=True)),
                ("former_id", models.BigIntegerField()),
                ("fingerprints", models.JSONField()),
                (
                    "school",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="schools.school"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.RunPython(hold_links_that_are_out),
    ]

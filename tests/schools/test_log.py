from importlib import import_module

from django.db.migrations.loader import MigrationLoader
from django.utils import translation

from apps.schools.models import AuditEntry, Occurrence

migration = import_module("apps.schools.migrations.0002_log_codes")


def test_every_released_code_still_has_a_sentence():
    assert set(migration.CODES.values()) <= set(AuditEntry.SENTENCES)


def test_an_entry_stored_as_a_sentence_reads_in_vietnamese_after_the_upgrade(cast):
    stored = {"template": "Invited {username}.", "values": {"username": "lan"}}
    entry = AuditEntry.objects.create(school=cast.school, topic="staff", message=stored)
    migration.store_codes(MigrationLoader(None).project_state().apps, None)
    entry.refresh_from_db()
    assert entry.message == Occurrence("schools.invited", {"username": "lan"})
    with translation.override("vi"):
        assert entry.sentence == "Đã mời lan."

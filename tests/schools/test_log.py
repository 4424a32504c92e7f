from importlib import import_module

from django.db.migrations.loader import MigrationLoader
from django.utils import translation
from django_scopes import scope

from apps.schools.models import AuditEntry, Occurrence
from apps.students.editing import change_marks
from tests.support.cast import TERM_1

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


def test_an_entry_reads_in_the_readers_language_whatever_its_authors_was(cast):
    with scope(school=cast.school.pk), translation.override("en"):
        change_marks(cast.student, TERM_1, {"math": None}, cast.principal)
        entry = AuditEntry.objects.get()
        assert entry.sentence == "Changed Math, Term 1 2026-2027, from 8.5 to no mark."
    with translation.override("vi"):
        assert all(words in entry.sentence for words in ("Toán", "Học kì 1", "8,5"))

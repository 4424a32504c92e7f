import msgspec
import pytest
from django.db import connection, models
from django.test.utils import isolate_apps

from apps.core.documents import Document
from apps.db.documents import DocumentField


class Note(Document):
    marks: dict[int, float]
    subjects: tuple[str, ...] = ()


@pytest.fixture
def folder(db):
    with isolate_apps("apps.ui"):

        class Folder(models.Model):
            note = DocumentField(Note, null=True)

            class Meta:
                app_label = "ui"

        with connection.schema_editor() as editor:
            editor.create_model(Folder)
        yield Folder


def test_a_document_comes_back_typed_and_its_keys_can_be_queried(folder):
    note = Note(marks={1: 7.5}, subjects=("math",))
    folder.objects.bulk_create([folder(note=note), folder(note=None)])
    assert [row.note for row in folder.objects.order_by("pk")] == [note, None]
    assert list(folder.objects.filter(note__format=1).values_list("note__subjects", flat=True)) == [["math"]]


def test_a_missing_field_takes_its_default_and_an_unknown_one_is_refused(folder):
    folder.objects.create(note={"marks": {}})
    assert folder.objects.get().note == Note(marks={})
    folder.objects.update(note={"marks": {}, "colour": "red"})
    with pytest.raises(msgspec.ValidationError, match="colour"):
        folder.objects.get()

"""Recognising an erased student without keeping who they were, so that no upload or restore brings them back."""

from collections.abc import Collection, Iterable
from functools import cached_property

from django.utils.crypto import salted_hmac

from apps.core.vietnamese import fold, name_order
from apps.schools.models import Erasure


def fingerprints(name: str, details: Collection[object]) -> set[str]:
    """A keyed hash of the name with each detail, such as a birth date, a code or a class in a year."""
    return _hash(name_order(name), details) | _hash(fold(name), details)


def _hash(name: str, details: Iterable[object]) -> set[str]:
    return {
        salted_hmac("erasure", f"{name}\n{fold(str(detail))}", algorithm="sha256").hexdigest()[:32]
        for detail in details
        if detail
    }


class ErasedStudents:
    def __init__(self, school_id: int) -> None:
        self.school_id = school_id

    @cached_property
    def _fingerprints(self) -> set[str]:
        erasures = Erasure.objects.filter(school=self.school_id)
        return {each for stored in erasures.values_list("fingerprints", flat=True) for each in stored}

    def include(self, name: str, *details: object) -> bool:
        """Whether a student of this name, and with any one of these details, was erased."""
        if not self._fingerprints:
            return False
        # Hùng is not Hưng, so accents are ignored only where none was typed.
        return not self._fingerprints.isdisjoint(_hash(fold(name) if name.isascii() else name_order(name), details))

"""How complete a school's upload is, judged without reading report cards."""

from collections.abc import Callable, Collection, Mapping

from django.db.models import Count, Max, OuterRef, Subquery, Sum
from django_scopes import scopes_disabled

from apps.comparison.marks.slices import Key, Slice
from apps.comparison.marks.small_groups import coarse_upload
from apps.core.periods import Kind
from apps.students.models import Enrolment, MarkHistogram, SchoolClass
from apps.students.subjects.catalogue import UPPER_SECONDARY_ELECTIVES

TAKEN_BY_ALL = "math"


class Uploads:
    """For a slice, and for any other that differs from it only in term and kind."""

    @scopes_disabled()
    def __init__(self, part: Slice) -> None:
        self.optional = {"second_language", *(UPPER_SECONDARY_ELECTIVES if part.grade >= 10 else ())}
        self.enrolled = _count_enrolled(part)
        asked = self.optional.intersection(part.subjects)
        self.most = _most_marked(part, {*asked, TAKEN_BY_ALL}) if asked else {}

    @scopes_disabled()
    def judge(self, part: Slice) -> Callable[[Key, int], int]:
        """From how many students have a mark to a figure's `upload`."""
        sat = _most_marked(part, [TAKEN_BY_ALL], term=part.term, kind=part.kind) if part.kind == Kind.EXTERNAL else None

        def upload(key: Key, marked: int) -> int:
            expected: float = self.enrolled.get(key[:2], 0)
            if key[2] in self.optional:
                # As many as ever had a mark in it that year, and more in step with the part of the grade never marked.
                expected = self._scale_up(self.most.get(key, marked), self.most, key)
            if sat:
                # Candidates choose their papers, so it is enough that the grade sat the one that everyone sits.
                expected = min(expected, self._scale_up(marked, sat, key))
            return coarse_upload(marked, expected)

        return upload

    def _scale_up(self, students: int, marked: Mapping[Key, int], key: Key) -> float:
        school, year, _ = key
        seen = max(students, marked.get((school, year, TAKEN_BY_ALL), 0))
        return students * max(self.enrolled.get((school, year), 0) / seen, 1)


def _count_enrolled(part: Slice) -> dict[tuple[int, int], int]:
    # Counting class by class reads only an index, and is quicker than grouping the enrolments.
    size = Enrolment.objects.filter(school_class=OuterRef("pk")).values("school_class").annotate(size=Count("*"))
    classes = SchoolClass.objects.filter(part.schools, year__in=part.years, grade=part.grade)
    counted = classes.values_list("school", "year").annotate(students=Sum(Subquery(size.values("size")), default=0))
    return {(school, year): students for school, year, students in counted}


def _most_marked(part: Slice, subjects: Collection[str], **period: str) -> dict[Key, int]:
    rows = MarkHistogram.objects.filter(part.schools, year__in=part.years, grade=part.grade, subject__in=subjects)
    most = rows.filter(**period).values_list("school", "year", "subject").annotate(Max("entries"))
    return {row[:3]: row[3] for row in most}

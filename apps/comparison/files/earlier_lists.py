"""What a new exam list does to earlier lists of the same exam, which it may correct or only add to."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.db.models import Q
from django_scopes import scopes_disabled

from apps.comparison.files.exam_sending import withdraw_marks
from apps.comparison.files.exam_sums import Outline, Sums
from apps.comparison.marks.progress import PairSums
from apps.comparison.marks.selection import NAMES, grade_name
from apps.comparison.marks.small_groups import FEWEST
from apps.comparison.models import ExamFigure, ExamList
from apps.core.periods import Period
from apps.db.bulk import in_batches
from apps.imports.flow.drafts import abandon
from apps.imports.models import Draft, Import
from apps.schools.school_names import name_key

WHOLE_LIST = "all"
RECENT_LISTS = 5

FigureKey = tuple[str, int, str]  # a school's name, a grade and a subject


class OldFigure(NamedTuple):
    id: int
    key: FigureKey
    students: int
    total: float
    squares: float
    entrance_sums: PairSums | None

    @property
    def marks(self) -> tuple[float, ...]:
        return _fingerprint(self.students, self.total, self.squares)


class NewList:
    def __init__(self, file_name: str, sums: Mapping[FigureKey, Sums]) -> None:
        self.file_name, self.sums = file_name, sums
        self.schools, self.grades = {key[0] for key in sums}, {key[:2] for key in sums}

    def find_lack(self, key: FigureKey) -> str:
        """The school, or else the grade or subject, for want of which it has no such figure. Blank if it has one."""
        school, grade, subject = key
        if school not in self.schools:
            return f"school:{school}"
        return f"grade:{grade}" if key[:2] not in self.grades else "" if key in self.sums else f"subject:{subject}"


@dataclass
class EarlierList:
    stored: ExamList
    figures: list[OldFigure]
    new: NewList

    @cached_property
    def only_here(self) -> dict[str, str]:
        """The names of the schools, grades and subjects that the new list lacks, with those that it `repeats` first."""
        lacks = {self.new.find_lack(each.key) for each in self.figures} - {""}
        return {lack: _name_lack(lack) for lack in sorted(lacks, key=lambda lack: (lack not in self.repeats, lack))}

    @cached_property
    def repeats(self) -> set[str]:
        """Those of `only_here` whose very marks the new list has under another name."""
        own = {each.key for each in self.figures}
        added = (sums for key, sums in self.new.sums.items() if key not in own)
        marks = {_fingerprint(sum(sums.counts), sums.total, sums.squares) for sums in added}
        return {self.new.find_lack(each.key) for each in self.figures if each.marks in marks} - {""}

    @cached_property
    def replaced(self) -> list[tuple[OldFigure, Sums]]:
        return [(each, sums) for each in self.figures if (sums := self.new.sums.get(each.key))]

    @cached_property
    def changed(self) -> list[str]:
        """The schools with other marks in each list. Sums cannot tell a correction from a school's other students."""
        return sorted(
            {
                old.key[0]
                for old, sums in self.replaced
                if old.marks != _fingerprint(sum(sums.counts), sums.total, sums.squares)
            }
        )

    @cached_property
    def resized(self) -> list[str]:
        return sorted({old.key[0] for old, sums in self.replaced if old.students != sum(sums.counts)})

    @property
    def loses_entrance_marks(self) -> bool:
        return any(old.entrance_sums and not sums.pairs for old, sums in self.replaced)

    @property
    def is_in_doubt(self) -> bool:
        """Not where the new list only repeats it, or is plainly of other schools or subjects."""
        sizes = sorted((key[2], sum(sums.counts)) for key, sums in self.new.sums.items())
        looks_alike = self.stored.file_name == self.new.file_name or sizes == sorted(
            (each.key[2], each.students) for each in self.figures
        )
        if self.replaced:
            return bool(self.changed or self.only_here or self.loses_entrance_marks or self.stored.sent_at)
        return bool(self.repeats or looks_alike)

    @property
    def question(self) -> str:
        """It changes with what there is to decide, so that no answer is taken for another question's."""
        return f"earlier-{self.stored.pk}-{zlib.crc32(repr([sorted(self.only_here), self.changed]).encode())}"

    def give_way(self, dropped: Collection[str]) -> None:
        """Delete what the new list has too, and what is `dropped`: some of `only_here`, or `WHOLE_LIST`."""

        def is_gone(key: FigureKey) -> bool:
            return WHOLE_LIST in dropped or (lack := self.new.find_lack(key)) in dropped or not lack

        gone = [each.id for each in self.figures if is_gone(each.key)]
        for ids in in_batches(gone):
            ExamFigure.objects.filter(pk__in=ids).delete()
        # A principal must not confirm the wrong marks, whether or not the right ones are sent.
        sent = Import.everywhere.filter(pk__in=self.stored.import_ids)
        if WHOLE_LIST in dropped:
            abandon(sent)
        elif gone:
            schools = [name for name in sent.values_list("school__name", flat=True) if self._touches(name, dropped)]
            grades = {each.key[1] for each in self.figures}
            withdraw_marks(sent.filter(school__name__in=schools), grades, is_gone)
        if len(gone) == len(self.figures) and not Draft.everywhere.filter(upload__in=sent).exists():
            self.stored.delete()

    def _touches(self, school: str, dropped: Collection[str]) -> bool:
        return school in self.new.schools or f"school:{school}" in dropped


@scopes_disabled()
def find_earlier_lists(department_id: int, period: Period, new: NewList) -> list[EarlierList]:
    stored = ExamFigure.objects.filter(school__department=department_id, **period._asdict())
    columns = "exam_list", "pk", "school__name", "grade", "subject", "numbers", "total", "squares", "entrance_sums"
    figures = defaultdict(list)
    for list_id, id, school, grade, subject, *sums in stored.values_list(*columns):
        figures[list_id].append(OldFigure(id, (school, grade, subject), *sums))
    return [EarlierList(each, figures[each.pk], new) for each in ExamList.objects.filter(pk__in=figures)]


@scopes_disabled()
def find_exams(department_id: int, year: int, outline: Outline, *, is_year_sure: bool) -> dict[ExamList, bool]:
    """The year's lists, newest first, and whether each has the very marks of at least half of the outline's figures."""
    summed: dict[FigureKey, Sums] = {}
    for group in outline.groups:
        for subject, sums in group.sums.items():
            key = name_key(group.school), group.grade, subject
            summed[key] = summed[key] + sums if key in summed else sums
    marks = {_fingerprint(sum(sums.counts), sums.total, sums.squares) for sums in summed.values()}
    marks = {each for each in marks if each[0] >= FEWEST}
    # Where the file gives no year, the list that it corrects may have been given another by hand.
    recent = [] if is_year_sure else list(ExamList.objects.filter(department=department_id)[:RECENT_LISTS])
    stored = ExamFigure.objects.filter(Q(year=year) | Q(exam_list__in=recent), school__department=department_id)
    repeated = Counter[int]()
    for list_id, students, total, squares in stored.values_list("exam_list", "numbers", "total", "squares").distinct():
        repeated[list_id] += _fingerprint(students, total, squares) in marks
    lists = ExamList.objects.filter(pk__in=repeated).order_by("-pk")
    return {each: 0 < len(marks) <= 2 * repeated[each.pk] for each in lists}


def _fingerprint(students: int, total: float, squares: float) -> tuple[float, ...]:
    return students, round(total, 4), round(squares, 4)


def _name_lack(lack: str) -> str:
    sort, _, name = lack.partition(":")
    return NAMES[name] if sort == "subject" else grade_name(int(name)) if sort == "grade" else name

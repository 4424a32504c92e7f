"""The grid of aptitudes that teachers mark by hand: its columns, and saving its ticks."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from django import forms
from django.db import transaction
from django.db.models import QuerySet
from django.http import QueryDict

from apps.core.vietnamese import fold, tidy
from apps.db.locks import lock_school
from apps.modeling import log_events
from apps.modeling.dataset.examples import MOST_LABELS
from apps.schools.audit import Topic, log_each
from apps.schools.models import School, User
from apps.students.forms.school import by_id
from apps.students.models import MarkHistogram, SchoolClass, Student
from apps.students.subjects.catalogue import SUBJECTS
from apps.students.subjects.names import SubjectNames, subjects_of

LONGEST_LABEL = 100


def aptitudes_to_offer(school: School, school_class: SchoolClass) -> list[str]:
    """Those that the school already uses, and the subjects in which this grade is marked; or else all its subjects."""
    used = Student.objects.exclude(aptitude="").order_by("aptitude").values_list("aptitude", flat=True).distinct()
    histograms = MarkHistogram.objects.filter(year=school_class.year, grade=school_class.grade)
    labels, marked = list(used[:MOST_LABELS]), set(histograms.values_list("subject", flat=True))
    subjects = [subject.key for subject in subjects_of(school)]
    return list(dict.fromkeys([*(key for key in subjects if key in marked or key in labels or not marked), *labels]))


def with_added(offered: list[str], typed: Iterable[str], names: SubjectNames) -> list[str]:
    """A typed name that is a subject's, or an aptitude's but for accents and capitals, becomes that one."""
    known = {fold(names[key]): key for key in [*SUBJECTS, *names, *offered]}
    added = (tidy(text.replace("\0", ""))[:LONGEST_LABEL] for text in typed)
    return list(dict.fromkeys([*offered, *(known.setdefault(fold(text), text) for text in added if text)]))


class AptitudeGrid(forms.Form):
    """A teacher can neither give nor take away an aptitude that is not among their columns."""

    def __init__(self, data: QueryDict, students: QuerySet[Student], columns: Mapping[str, str]) -> None:
        super().__init__(data)
        self.students, self.columns = students, columns
        self.ticked = [pk for pk in students.values_list("pk", flat=True) if f"aptitude-{pk}" in data]
        for pk in self.ticked:
            self.fields[f"seen-{pk}"] = forms.ChoiceField(choices=list(columns.items()), required=False)
            self.fields[f"aptitude-{pk}"] = forms.CharField(required=False, strip=False)

    @cached_property
    def changes(self) -> dict[int, tuple[str, str]]:
        """By student, what the teacher's page showed and what they want. A row with an error changes nothing."""
        self.is_valid()
        # A colleague may have saved the same new aptitude in another spelling since this page was opened.
        spelling = {fold(name): key for key, name in self.columns.items()} | {key: key for key in ["", *self.columns]}
        changes = {}
        for pk in self.ticked:
            seen, typed = self.cleaned_data.get(f"seen-{pk}"), self.cleaned_data.get(f"aptitude-{pk}", "\0")
            wanted = spelling.get(typed, spelling.get(fold(typed)))
            if seen is not None and wanted is not None and seen != wanted:
                changes[pk] = seen, wanted
        return changes

    @property
    def has_lost_ticks(self) -> bool:
        """Whether a student has left the class, or a column has gone, since the page was opened."""
        seen, wanted = by_id(self.data, "seen"), by_id(self.data, "aptitude")
        return any(pk not in self.changes and fold(each) != fold(seen.get(pk, "")) for pk, each in wanted.items())

    @transaction.atomic
    def save(self, school: School, actor: User) -> list[Student]:
        """Returns the students left alone because someone else marked them meanwhile."""
        lock_school(school.pk)
        changed, overtaken = [], []
        for student in self.students.filter(pk__in=self.changes):
            seen, wanted = self.changes[student.pk]
            if student.aptitude == seen:
                student.aptitude = wanted
                changed.append(student)
            elif student.aptitude != wanted:
                overtaken.append(student)
        Student.objects.bulk_update(changed, ["aptitude"])
        marked, cleared = log_events.APTITUDE_MARKED(), log_events.APTITUDE_CLEARED()
        log_each(school, actor, Topic.EDIT, [(each.pk, marked if each.aptitude else cleared) for each in changed])
        return overtaken

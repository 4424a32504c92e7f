"""A group's advice as a list: who may see it, what can be filtered, and the order of the review queue."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from django import forms
from django.db import models
from django.db.models import Count, ExpressionWrapper, OuterRef, Q, QuerySet, Subquery
from django.http import Http404, QueryDict
from django.utils.translation import gettext_lazy as _

from apps.core.periods import year_label
from apps.electives.computing.freshness import is_outdated
from apps.electives.display.tallies import AdviceTally
from apps.electives.models import Batch, Decision, Doubt, Recommendation, light_batches, recommendations_to_show
from apps.schools.models import User
from apps.students.classes.groups import Group, class_name_in, class_order, groups_of, search
from apps.students.models import Admission, Enrolment, Student
from apps.students.visibility import Reach, reach_of
from apps.ui.filters import FilterForm
from apps.ui.forms import NameField
from apps.ui.listings import Column

BY_NAME = ("student__name_order", "student_id")


class ListFilter(models.TextChoices):
    ALL = "", _("All students")
    QUEUE = "queue", _("To review")
    ACCEPTED = "accepted", _("Accepted")
    OVERRIDDEN = "overridden", _("Overridden")
    OUTDATED = "outdated", _("Out of date")


class AdviceFilter(FilterForm):
    q = NameField(label=_("Search by name or code"), widget=forms.SearchInput)
    elective = forms.CharField(widget=forms.HiddenInput)


def advised_groups(reach: Reach) -> dict[str, Group]:
    """Advice rests on all of a student's marks, so a teacher reaches only their homerooms."""
    return groups_of(Reach(reach.whole_school, reach.homerooms))


class GroupAdvice:
    """A group's recommendations for the year that the query asks for, or else the latest."""

    def __init__(self, group: Group, query: QueryDict, students: QuerySet[Student] | None = None) -> None:
        """`students` stand in for the group's."""
        self.group, self.filters = group, AdviceFilter(query)
        students = group.students() if students is None else students
        members = recommendations_to_show().filter(student__in=students.values("pk"))
        near = members.filter(year__in=(group.year, group.year + 1)).order_by("-year")
        self.years = {year: year_label(year) for year in near.values_list("year", flat=True).distinct()}
        self.year = self.filters.choose("year", "", self.years or {group.year: ""})
        self.show = self.filters.choose("show", "", dict(ListFilter.choices))
        self.grade = group.grade + self.year - group.year
        self.all = members.filter(year=self.year)

    @cached_property
    def batches(self) -> list[tuple[Batch, int]]:
        """Each that some of them come from, with how many; the newest first."""
        counts = Counter[int]()
        for row in self._alike:
            counts[row.batch] += row.students
        return [(batch, counts[batch.pk]) for batch in light_batches().filter(pk__in=counts).order_by("-pk")]

    @cached_property
    def electives(self) -> list[str]:
        return list(dict.fromkeys(key for batch, _count in self.batches for key in batch.electives))

    @cached_property
    def is_outdated(self) -> Q:
        return is_outdated()

    @cached_property
    def counts(self) -> dict[str, int]:
        counts = Counter[str](newest=max((batch.pk for batch, _count in self.batches), default=0))
        for row in self._alike:
            counts["outdated"] += row.students * row.is_old
            counts["outdated_waiting"] += row.students * (row.is_old and not row.decision)
            counts["clear"] += row.students * (not row.is_old and not row.decision and not row.doubt)
            counts["doubtful"] += row.students * bool(row.doubt and not row.decision)
            counts["present"] += row.students * row.is_present
        return counts

    @cached_property
    def tally(self) -> AdviceTally:
        tally = AdviceTally()
        for row in self._alike:
            tally.add(row.advised, row.doubt, row.decision, row.chosen, row.students)
        return tally

    @cached_property
    def students_by_elective(self) -> Counter[str]:
        """As the list shows them: by the decision, where there is one."""
        counts = Counter[str]()
        for row in self._alike:
            counts.update(dict.fromkeys(row.chosen or row.advised, row.students))
        return counts

    @cached_property
    def _alike(self) -> list[Any]:
        """The students counted by all that a page counts them by, in one query."""
        facts = {"is_old": self.is_outdated, "is_present": Q(student__left_on=None)}
        rows = self.all.order_by().annotate(**{name: _as_column(fact) for name, fact in facts.items()})
        columns = ("batch", "advised", "doubt", "decision", "chosen", *facts)
        return list(rows.values(*columns).annotate(students=Count("pk")).values_list(*columns, "students", named=True))

    def matching(self) -> QuerySet[Recommendation]:
        found = self.all.order_by(*BY_NAME)
        if self.show == ListFilter.QUEUE:
            found = _in_queue_order(found.filter(decision=Decision.WAITING))
        elif self.show == ListFilter.OUTDATED:
            found = found.filter(self.is_outdated)
        elif self.show:
            found = found.filter(decision=self.show)
        if query := self.filters.value("q"):
            named = search(Student.objects.all(), query).values("pk")
            numbered = Admission.objects.filter(candidate_number=query, admission_list__year=self.group.year)
            found = found.filter(Q(student__in=named) | Q(student__in=numbered.values("student")))
        if elective := self.filters.value("elective"):
            rows = found.order_by().values_list("pk", "chosen", "advised")
            found = found.filter(pk__in=[pk for pk, chosen, advised in rows if elective in (chosen or advised)])
        return found

    def named(self, found: QuerySet[Recommendation]) -> QuerySet[Any]:
        """With each one's student, their `class_name` and any `candidate_number`, and whether it `is_outdated`."""
        if self.group.is_admission_list:
            admissions = Admission.objects.filter(student=OuterRef("student"), admission_list__year=self.group.year)
            found = found.annotate(candidate_number=Subquery(admissions.values("candidate_number")[:1]))
        return found.select_related("student").annotate(
            class_name=class_name_in(self.group.year, "student"),
            is_outdated=_as_column(self.is_outdated),
        )

    def place_column(self, path: str = "") -> Column[Any]:
        """What tells namesakes apart, in `named` rows at this path. Those admitted have no class or code yet."""
        if self.group.is_admission_list:
            return Column(_("Candidate number"), f"{path}candidate_number", css="class-name")
        return Column(_("Class"), f"{path}class_name", css="class-name")

    def attach_batches(self, found: Iterable[Recommendation]) -> list[Recommendation]:
        """And reviewers, each loaded once. One whose batch has just been replaced is left out."""
        batches = {batch.pk: batch for batch, _count in self.batches}
        kept = [each for each in found if each.batch_id in batches]
        reviewers = User.objects.in_bulk({each.decided_by_id for each in kept} - {None})
        for each in kept:
            each.batch = batches[each.batch_id]
            if each.decided_by_id:
                each.decided_by = reviewers[each.decided_by_id]
        return kept

    def load(self, ids: Sequence[int]) -> list[Recommendation]:
        by_id = self.named(Recommendation.objects.all()).in_bulk(ids)
        return self.attach_batches(by_id[pk] for pk in ids if pk in by_id)

    def in_class_order(self) -> list[int]:
        """Of those who are still at the school."""
        enrolments = Enrolment.objects.filter(student__in=self.group.students().values("pk"), year=self.group.year)
        names = dict(enrolments.values_list("student", "school_class__name"))
        places = {name: class_order(name) for name in {*names.values(), ""}}
        rows = self.all.filter(student__left_on=None).order_by(*BY_NAME).values_list("pk", "student")
        return [pk for pk, _student in sorted(rows, key=lambda row: places[names.get(row[1], "")])]

    def next_to_review(self, after: Recommendation) -> Recommendation | None:
        """The one that follows in the queue, going round to its start."""
        waiting = self.all.filter(Q(decision=Decision.WAITING) | Q(student=after.student_id))
        queue = list(_in_queue_order(waiting).values_list("student", flat=True))
        at = queue.index(after.student_id) if after.student_id in queue else -1
        others = queue[at + 1 :] + queue[: max(at, 0)]
        return self.all.filter(student=others[0]).first() if others else None


def find_group_advice(user: User, query: QueryDict, key: str) -> GroupAdvice:
    if group := advised_groups(reach_of(user)).get(key):
        return GroupAdvice(group, query)
    raise Http404


def _in_queue_order(recommendations: QuerySet[Recommendation]) -> QuerySet[Recommendation]:
    """Those in doubt come first, and then the narrowest leads."""
    return recommendations.alias(is_clear=Q(doubt=Doubt.NONE)).order_by("is_clear", "margin", *BY_NAME)


def _as_column(condition: Q) -> ExpressionWrapper[Any]:
    return ExpressionWrapper(condition, models.BooleanField())

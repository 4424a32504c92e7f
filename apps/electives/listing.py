"""A group's advice as a list: who may see it, what can be filtered, and the order of the review queue."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db import models
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Length
from django.utils.translation import gettext_lazy as _

from apps.electives.advice import current_recommendations, with_batches
from apps.electives.freshness import find_outdated
from apps.electives.models import Decision, Doubt, Recommendation
from apps.students.groups import Group, groups_of, search
from apps.students.models import Enrolment, Student
from apps.students.reach import Reach

BY_NAME = ("student__name_order", "student_id")


class Show(models.TextChoices):
    ALL = "", _("All students")
    QUEUE = "queue", _("To review")
    ACCEPTED = "accepted", _("Accepted")
    OVERRIDDEN = "overridden", _("Overridden")
    OUTDATED = "outdated", _("Out of date")


def advised_groups(reach: Reach) -> dict[str, Group]:
    """Advice rests on all of a student's marks, so a teacher reaches only their homerooms."""
    return groups_of(Reach(reach.whole_school, reach.homerooms))


def in_queue_order(recommendations: QuerySet[Recommendation]) -> QuerySet[Recommendation]:
    """Those where the marks cannot tell come first, and then the narrowest leads."""
    return recommendations.alias(is_clear=Q(doubt=Doubt.NONE)).order_by("is_clear", "margin", *BY_NAME)


@dataclass(frozen=True)
class Listing:
    group: Group
    asked_year: str = ""

    @cached_property
    def years(self) -> list[int]:
        """Those for which the group has advice, the latest first."""
        near = self._any_year().filter(year__in=(self.group.year, self.group.year + 1))
        return list(near.order_by("-year").values_list("year", flat=True).distinct())

    @cached_property
    def year(self) -> int:
        by_text = {str(year): year for year in self.years}
        return by_text.get(self.asked_year, self.years[0] if self.years else self.group.year)

    @property
    def grade(self) -> int:
        return self.group.grade + self.year - self.group.year

    @property
    def all(self) -> QuerySet[Recommendation]:
        return self._any_year().filter(year=self.year)

    @cached_property
    def outdated(self) -> set[int]:
        return find_outdated(self.all)

    def find(self, show: str = "", query: str = "", elective: str = "", *, by_class: bool = False) -> list[int]:
        """The ids of the matching recommendations, in the order to show them."""
        found = self.all.order_by(*BY_NAME)
        if show == Show.QUEUE:
            found = in_queue_order(found.filter(decision=Decision.WAITING))
        elif show in (Show.ACCEPTED, Show.OVERRIDDEN):
            found = found.filter(decision=show)
        if by_class:
            found = found.alias(class_name=_class_name(self.group.year))
            found = found.order_by(Length("class_name"), "class_name", *BY_NAME)
        if query:
            found = found.filter(student__in=search(Student.objects.all(), query).values("pk"))
        if elective:
            rows = found.values_list("pk", "chosen", "advised")
            ids = [pk for pk, chosen, advised in rows if elective in (chosen or advised)]
        else:
            ids = list(found.values_list("pk", flat=True))
        return [pk for pk in ids if pk in self.outdated] if show == Show.OUTDATED else ids

    def next_to_review(self, after: Recommendation) -> Recommendation | None:
        """The one that follows in the queue, going round to its start."""
        waiting = self.all.filter(Q(decision=Decision.WAITING) | Q(student=after.student_id))
        queue = list(in_queue_order(waiting).values_list("student", flat=True))
        at = queue.index(after.student_id) if after.student_id in queue else -1
        others = queue[at + 1 :] + queue[: max(at, 0)]
        return self.all.filter(student=others[0]).first() if others else None

    def _any_year(self) -> QuerySet[Recommendation]:
        return current_recommendations().filter(student__in=self.group.students().values("pk"))


def with_students(recommendations: QuerySet[Recommendation], year: int) -> QuerySet[Any]:
    """With each one's student and reviewer, and the student's `class_name` in that year."""
    return with_batches(recommendations.annotate(class_name=_class_name(year)).select_related("student", "decided_by"))


def _class_name(year: int) -> Subquery:
    return Subquery(Enrolment.objects.filter(student=OuterRef("student"), year=year).values("school_class__name"))

"""A group's advice as a list: who may see it, what can be filtered, and the order of the review queue."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.db import models
from django.db.models import F, Max, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from apps.db.bulk import in_batches
from apps.db.planner import in_bulk
from apps.electives.computing.freshness import find_outdated
from apps.electives.display.wording import light_batches, recommendations_to_show
from apps.electives.models import Batch, Decision, Doubt, Recommendation
from apps.schools.models import User
from apps.students.classes.groups import Group, class_name_in, class_order, groups_of, search
from apps.students.models import Enrolment, Student
from apps.students.visibility import Reach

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
    def years(self) -> dict[int, int]:
        """Those for which the group has advice, the latest first, each with the id of its newest batch."""
        near = self._any_year.filter(year__in=(self.group.year, self.group.year + 1))
        return dict(near.order_by("-year").values_list("year").annotate(Max("batch")))

    @cached_property
    def latest_batch(self) -> Batch | None:
        return light_batches().filter(pk=self.years.get(self.year, 0)).first()

    @cached_property
    def year(self) -> int:
        by_text = {str(year): year for year in self.years}
        return by_text.get(self.asked_year, max(self.years, default=self.group.year))

    @property
    def grade(self) -> int:
        return self.group.grade + self.year - self.group.year

    @cached_property
    def all(self) -> QuerySet[Recommendation]:
        return self._any_year.filter(year=self.year)

    @cached_property
    def outdated(self) -> set[int]:
        return find_outdated(self.all)

    def find(self, show: str = "", query: str = "", elective: str = "") -> list[int]:
        """The ids of the matching recommendations, in the order to show them."""
        found = self.all.order_by(*BY_NAME)
        if show == Show.QUEUE:
            found = in_queue_order(found.filter(decision=Decision.WAITING))
        elif show in (Show.ACCEPTED, Show.OVERRIDDEN):
            found = found.filter(decision=show)
        if query:
            found = found.filter(student__in=search(Student.objects.all(), query).values("pk"))
        if elective:
            rows = found.values_list("pk", "chosen", "advised")
            ids = [pk for pk, chosen, advised in rows if elective in (chosen or advised)]
        else:
            ids = list(found.values_list("pk", flat=True))
        return [pk for pk in ids if pk in self.outdated] if show == Show.OUTDATED else ids

    def in_class_order(self) -> list[int]:
        enrolments = Enrolment.objects.filter(student__in=self.group.students().values("pk"), year=self.group.year)
        classes = dict(enrolments.values_list("student", "school_class__name"))
        rows = self.all.order_by(*BY_NAME).values_list("pk", "student")
        return [pk for pk, _student in sorted(rows, key=lambda row: class_order(classes.get(row[1], "")))]

    @in_bulk()
    def next_to_review(self, after: Recommendation) -> Recommendation | None:
        """The one that follows in the queue, going round to its start."""
        waiting = self.all.filter(Q(decision=Decision.WAITING) | Q(student=after.student_id))
        queue = list(in_queue_order(waiting).values_list("student", flat=True))
        at = queue.index(after.student_id) if after.student_id in queue else -1
        others = queue[at + 1 :] + queue[: max(at, 0)]
        return self.all.filter(student=others[0]).first() if others else None

    @cached_property
    def _any_year(self) -> QuerySet[Recommendation]:
        return recommendations_to_show().filter(student__in=self.group.students().values("pk"))


def load_named(ids: Sequence[int], year: int) -> list[Recommendation]:
    """In the order of the ids, with each one's student and reviewer, and the student's `class_name` in that year."""
    with_students = Recommendation.objects.filter(student__school=F("school")).select_related("student")
    named = with_students.annotate(class_name=class_name_in(year, "student"))
    by_id = {each.pk: each for some in in_batches(ids) for each in named.filter(pk__in=some)}
    found: list[Recommendation] = [by_id[pk] for pk in ids if pk in by_id]
    batches = light_batches().in_bulk({each.batch_id for each in found})
    reviewers = User.objects.in_bulk({each.decided_by_id for each in found} - {None})
    # New advice may have replaced a batch since its recommendations were read.
    found = [each for each in found if each.batch_id in batches]
    for each in found:
        each.batch = batches[each.batch_id]
        if each.decided_by_id:
            each.decided_by = reviewers[each.decided_by_id]
    return found

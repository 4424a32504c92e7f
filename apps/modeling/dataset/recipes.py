"""What a principal asks for when training. It holds no student, so a job and a stored model may keep it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.mining.plain_data import PlainData
from apps.modeling.dataset.relative_periods import Slot
from apps.modeling.display.wording import Wording
from apps.students.classes.groups import Group
from apps.ui.components import number

# The two classes under `LabelKind.PASS_MARK`.
REACHED, MISSED = "reached", "missed"


class LabelKind(models.TextChoices):
    APTITUDE = "aptitude", _("Recorded aptitudes")
    PASS_MARK = "pass_mark", _("Whether a later mark is high enough")  # for early warnings
    # Nothing is learned in these ways any more. What was stored under them can still be read.
    OUTCOME = "outcome", _("The subject they were later strongest in")
    STRENGTHS = "strengths", _("Relative strengths")


@dataclass(frozen=True)
class Labels:
    kind: str
    slot: Slot | None = None  # of the later marks
    subjects: tuple[str, ...] = ()  # the one that has a pass mark, or those that were compared for an outcome
    pass_mark: float | None = None

    @property
    def kind_name(self) -> str:
        return str(LabelKind(self.kind).label)

    def wording(self, names: Mapping[str, str], inputs: Collection[str] = ()) -> Wording:
        if self.kind != LabelKind.PASS_MARK:
            return Wording(names, names, inputs=inputs)
        values = {"subject": names[self.subjects[0]], "mark": number(self.pass_mark)}
        classes = {
            REACHED: _("%(subject)s at least %(mark)s") % values,
            MISSED: _("%(subject)s under %(mark)s") % values,
        }
        return Wording(names, classes, inputs=inputs)


@dataclass(frozen=True)
class Recipe(PlainData):
    advised: Group  # a grade or an admission list
    slots: tuple[Slot, ...]  # the marks to read
    labels: Labels
    learn_from: tuple[Group, ...] = ()  # grades, each in one year

"""What a principal asks for when training. It holds no student, so a job and a stored model may keep it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self

from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.modeling.dataset.relative_periods import Slot
from apps.modeling.display.wording import Wording
from apps.students.classes.groups import Group
from apps.ui.components import number

# The two classes under `LabelKind.PASS_MARK`.
REACHED, MISSED = "reached", "missed"


class LabelKind(models.TextChoices):
    APTITUDE = "aptitude", _("Recorded aptitudes")
    OUTCOME = "outcome", _("The subject they were later strongest in")
    PASS_MARK = "pass_mark", _("Whether a later mark is high enough")
    STRENGTHS = "strengths", _("Relative strengths")


@dataclass(frozen=True)
class Labels:
    kind: str
    slot: Slot | None = None  # of the later marks
    subjects: tuple[str, ...] = ()  # those compared for an outcome, or the one that has a pass mark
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

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "slot": self.slot and self.slot.key}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        slot = stored["slot"] and Slot.from_key(stored["slot"])
        return cls(stored["kind"], slot, tuple(stored["subjects"]), stored["pass_mark"])


@dataclass(frozen=True)
class Recipe:
    advised: Group  # a grade or an admission list
    slots: tuple[Slot, ...]  # the marks to read
    labels: Labels
    learn_from: tuple[Group, ...] = ()  # grades, each in one year

    def to_json(self) -> dict[str, Any]:
        return {
            "advised": _group_to_json(self.advised),
            "slots": [slot.key for slot in self.slots],
            "labels": self.labels.to_json(),
            "learn_from": [_group_to_json(group) for group in self.learn_from],
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(
            Group(**stored["advised"]),
            tuple(map(Slot.from_key, stored["slots"])),
            Labels.from_json(stored["labels"]),
            tuple(Group(**group) for group in stored["learn_from"]),
        )


def _group_to_json(group: Group) -> dict[str, Any]:
    return {"year": group.year, "grade": group.grade, "is_admission_list": group.is_admission_list}

"""A tree's tests and rules in plain words, in the reader's language. It knows nothing of the database."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from math import log10
from statistics import fmean
from typing import Any

import numpy as np
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from apps.mining.rules import Bound, Condition, InSet, Interval, OneOf, Rule
from apps.mining.trees.features import Feature, Kind
from apps.ui.components import number

SET_NAMES = {
    "very low": pgettext_lazy("fuzzy set", "very low"),
    "low": pgettext_lazy("fuzzy set", "low"),
    "medium": pgettext_lazy("fuzzy set", "medium"),
    "high": pgettext_lazy("fuzzy set", "high"),
    "very high": pgettext_lazy("fuzzy set", "very high"),
}
# By whether the bound is the lower one, and whether it is inclusive.
_BOUNDS = {
    (True, True): gettext_lazy("at least %(value)s"),
    (True, False): gettext_lazy("over %(value)s"),
    (False, True): gettext_lazy("at most %(value)s"),
    (False, False): gettext_lazy("under %(value)s"),
}
# By whether the bound is the lower one, and its sign.
_CONTRASTS = {
    (True, 1): gettext_lazy("%(first)s exceeds %(second)s by %(gap)s or more"),
    (True, 0): gettext_lazy("%(first)s is as high as %(second)s or higher"),
    (True, -1): gettext_lazy("%(first)s is not below %(second)s by more than %(gap)s"),
    (False, 1): gettext_lazy("%(first)s does not exceed %(second)s by %(gap)s"),
    (False, 0): gettext_lazy("%(first)s is below %(second)s"),
    (False, -1): gettext_lazy("%(first)s is below %(second)s by more than %(gap)s"),
}
MOST_DECIMALS = 6


@dataclass(frozen=True)
class Wording:
    """A column or class with no name here stands for itself."""

    columns: Mapping[str, str] = field(default_factory=dict)
    classes: Mapping[str, str] = field(default_factory=dict)
    of_students: bool = True  # False where the rows are any cases, and the columns need not be marks
    shows_ramps: bool = False  # a soft threshold reads "7 ± 1" and not "about 7"
    inputs: Collection[str] = ()  # all that the model reads: an average or a "strongest" of fewer says of which

    def column(self, key: str) -> str:
        return _look_up(self.columns, key)

    def label(self, key: str) -> str:
        return _look_up(self.classes, key)

    def count(self, rows: float) -> str:
        text = _("%(count)s students") if self.of_students else _("%(count)s cases")
        if round(rows, 1) == 1:
            text = _("%(count)s student") if self.of_students else _("%(count)s case")
        return text % {"count": number(rows, 1 if rows < 10 else 0)}

    def feature(self, feature: Feature) -> str:
        return self._qualify(feature, self._bare_feature(feature))

    def condition(self, condition: Condition) -> str:
        feature = condition.feature
        if isinstance(condition, Interval):
            return self._qualify(feature, self._interval(condition))
        if isinstance(condition, InSet):
            value = str(SET_NAMES.get(condition.fuzzy_set.name, condition.fuzzy_set.name))
            return _("%(name)s is %(range)s") % {"name": self.feature(feature), "range": value}
        return self._qualify(feature, self._one_of(condition))

    def scopes(self, features: Iterable[Feature]) -> list[str]:
        """What each average and "strongest" covers, for a picture that says it once and not on every card."""
        named = {
            (self._bare_feature(each) if each.kind == Kind.STRONGEST else self._average(), self._scope(each))
            for each in features
        }
        return [f"{capfirst(name)}: {scope}." for name, scope in sorted(named) if scope]

    def premise(self, rule: Rule) -> str:
        return f" {_('AND')} ".join(map(self.condition, rule.conditions)) or _("always")

    def rule(self, rule: Rule) -> str:
        if not rule.conditions:
            return _("ALWAYS %(label)s") % {"label": self.label(rule.label)}
        return _("IF %(premise)s THEN %(label)s") % {"premise": self.premise(rule), "label": self.label(rule.label)}

    def reasons(self, rule: Rule, row: Mapping[str, Any]) -> list[str]:
        """Each condition with the row's own marks: "Math is at least 8 (8.5)"."""
        return [self._reason(each, row) for each in rule.conditions]

    def own_value(self, feature: Feature, row: Mapping[str, Any]) -> str:
        """What the row has for this feature, in its own marks."""
        known = {column: row[column] for column in feature.columns if _is_known(row.get(column))}
        needed = [feature.subject] if feature.subject else feature.columns if feature.kind == Kind.DIFFERENCE else []
        if not known or any(column not in known for column in needed):
            return _("no mark") if self.of_students else _("not known")
        if feature.kind == Kind.COLUMN:
            return _show(*known.values())
        if feature.kind != Kind.STRONGEST and not feature.standardised:
            return _show_marks(feature, known)
        [value] = feature.evaluate(lambda column: np.array([known.get(column, np.nan)], float)).tolist()
        if feature.kind == Kind.STRONGEST:
            best = feature.columns[int(value)]
            return f"{self.column(best)} {_show(known[best])}"
        text = (
            _("%(marks)s; levelled: %(value)s")
            if feature.kind == Kind.MEAN
            else _("%(marks)s; levelled gap: %(value)s")
        )
        return text % {"marks": _show_marks(feature, known), "value": number(_level(feature, value))}

    def _reason(self, condition: Condition, row: Mapping[str, Any]) -> str:
        text, own = self.condition(condition), self.own_value(condition.feature, row)
        if isinstance(condition, OneOf) and condition.feature.kind == Kind.STRONGEST:
            negated, subjects = _shorten(condition)
            if not negated and len(subjects) == 1:
                own = own.removeprefix(f"{self.column(subjects[0])} ")
        return f"{text} ({own})"

    def _bare_feature(self, feature: Feature) -> str:
        match feature.kind:
            case Kind.COLUMN:
                return self.column(feature.columns[0])
            case Kind.MEAN:
                return self._average()
            case Kind.STRONGEST:
                return _("the strongest subject") if self.of_students else _("the highest column")
        return _("%(first)s minus %(second)s") % self._sides(feature)

    def _sides(self, feature: Feature) -> dict[str, str]:
        if feature.kind == Kind.RELATIVE:
            return {"first": self.column(str(feature.subject)), "second": self._average()}
        return {"first": self.column(feature.columns[0]), "second": self.column(feature.columns[1])}

    def _average(self) -> str:
        return _("own average") if self.of_students else _("the row's average")

    def _scope(self, feature: Feature) -> str:
        """The columns that count or, if they are clearly fewer, those that do not. Empty if all count."""
        others = [column for column in self.inputs if column not in feature.columns]
        if not others or feature.kind in (Kind.COLUMN, Kind.DIFFERENCE):
            return ""
        if 2 * len(others) < len(feature.columns):
            return _("not counting %(columns)s") % {"columns": ", ".join(map(self.column, others))}
        return _("counting only %(columns)s") % {"columns": ", ".join(map(self.column, feature.columns))}

    def _qualify(self, feature: Feature, text: str) -> str:
        levelled = _("on levelled marks") if self.of_students else _("on levelled values")
        return ", ".join(filter(None, [text, levelled if feature.standardised else "", self._scope(feature)]))

    def _interval(self, interval: Interval) -> str:
        feature = interval.feature
        bounds = [(is_low, bound) for is_low, bound in ((True, interval.low), (False, interval.high)) if bound]
        if feature.kind in (Kind.RELATIVE, Kind.DIFFERENCE) and len(bounds) == 1:
            is_low, bound = bounds[0]
            if bound.inclusive == is_low and (bound.value or not (bound.ramp and self.shows_ramps)):
                sign = (bound.value > 0) - (bound.value < 0)
                gap = self._bound(Bound(abs(bound.value), bound.inclusive, bound.ramp * self.shows_ramps), feature)
                if self.of_students:
                    gap = (_("%(gap)s point") if gap == "1" else _("%(gap)s points")) % {"gap": gap}
                return _CONTRASTS[is_low, sign] % {**self._sides(feature), "gap": gap}
        limits = [_BOUNDS[is_low, bound.inclusive] % {"value": self._bound(bound, feature)} for is_low, bound in bounds]
        span = _("%(low)s but %(high)s") % {"low": limits[0], "high": limits[1]} if len(limits) == 2 else limits[0]
        return _("%(name)s is %(range)s") % {"name": self._bare_feature(feature), "range": span}

    def _bound(self, bound: Bound, feature: Feature) -> str:
        value, ramp = number(bound.value, MOST_DECIMALS), number(bound.ramp, MOST_DECIMALS)
        if feature.standardised:
            # A hundredth of a mark, and as fine a part of the spread on any other scale.
            spread = fmean(feature.scales)
            decimals = max(2 - round(log10(spread)), 0)
            value, ramp = number(_level(feature, bound.value), decimals), number(bound.ramp * spread, decimals)
        if not bound.ramp:
            return value
        return f"{value} ± {ramp}" if self.shows_ramps else _("about %(value)s") % {"value": value}

    def _one_of(self, condition: OneOf) -> str:
        feature, negated, values = condition.feature, condition.negated, list(condition.values)
        if feature.kind == Kind.STRONGEST:
            negated, subjects = _shorten(condition)
            values = [self.column(subject) for subject in subjects]
        text = _("%(name)s is not %(values)s") if negated else _("%(name)s is %(values)s")
        return text % {"name": self._bare_feature(feature), "values": f" {_('or')} ".join(values)}


def _shorten(condition: OneOf) -> tuple[bool, list[str]]:
    """Whether a test of the strongest is negated, and its subjects: "is C" in place of "is not A or B"."""
    rest = [column for column in condition.feature.columns if column not in condition.values]
    if condition.negated and 0 < len(rest) < len(condition.values):
        return False, rest
    return condition.negated, list(condition.values)


def _look_up(names: Mapping[str, str], key: str) -> str:
    with suppress(KeyError):
        return names[key]
    return key


def _is_known(value: Any) -> bool:
    return value is not None and value == value and value != ""


def _show(value: Any) -> str:
    return value if isinstance(value, str) else number(value)


def _show_marks(feature: Feature, known: Mapping[str, float]) -> str:
    mean = fmean(known.values())
    if feature.kind == Kind.MEAN:
        return number(mean)
    first, second = known.values() if feature.kind == Kind.DIFFERENCE else (known[str(feature.subject)], mean)
    return _("%(first)s against %(second)s") % {"first": number(first), "second": number(second)}


def _level(feature: Feature, deviations: float) -> float:
    """Standard deviations as marks, on a scale that has the mean centre and spread of the feature's columns."""
    is_gap = feature.kind in (Kind.DIFFERENCE, Kind.RELATIVE)
    return deviations * fmean(feature.scales) + (0 if is_gap else fmean(feature.centres))

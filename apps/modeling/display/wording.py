"""A tree's tests and rules in plain words, in the reader's language. It knows nothing of the database.

A condition is worded so that it is true of every row that takes its branch by its own value, even in part. So a soft
limit is stated where it begins to hold, and then where it holds in full.
"""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import log10
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from django.utils.text import capfirst
from django.utils.translation import get_language, gettext_lazy, pgettext_lazy
from django.utils.translation import gettext as _

from apps.mining.rules import Bound, Condition, InSet, Interval, OneOf, Rule
from apps.mining.table import label_of
from apps.mining.trees.features import DECIMALS, Feature, FeatureKind
from apps.ui.components import number, percent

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
USUAL_DECIMALS = 2


class Reason(NamedTuple):
    """What one test of a rule found in one row."""

    statement: str  # true of the row
    own: str  # the row's own figures; empty if it has none

    def __str__(self) -> str:
        if self.statement.endswith(")"):
            return f"{self.statement}: {self.own}"
        return f"{self.statement} ({self.own})" if self.own else self.statement


@dataclass(frozen=True)
class Wording:
    """A column, class or value with no name here stands for itself."""

    columns: Mapping[str, str] = field(default_factory=dict)
    classes: Mapping[str, str] = field(default_factory=dict)
    of_students: bool = True  # False where the rows are any cases, and the columns need not be marks
    inputs: Collection[str] = ()  # all that the model reads: an average or a "strongest" of fewer says of which
    has_definitions: bool = False  # `scopes` stand beside the conditions, which then do not repeat them
    values: Mapping[str, str] = field(default_factory=dict)  # of nominal columns
    # A list of students repeats a few conditions hundreds of times.
    _worded: dict[tuple[Condition, str | None], str] = field(default_factory=dict, init=False, compare=False)

    def column(self, key: str) -> str:
        return _look_up(self.columns, key)

    def label(self, key: str) -> str:
        return _look_up(self.classes, key)

    def count(self, rows: float) -> str:
        text = _("%(count)s students") if self.of_students else _("%(count)s cases")
        if round(rows, 1) == 1:
            text = _("%(count)s student") if self.of_students else _("%(count)s case")
        return text % {"count": number(rows, 1 if rows < 10 else 0)}

    def subject(self, feature: Feature) -> str:
        """What a test is about, with nothing on how it is measured."""
        match feature.kind:
            case FeatureKind.COLUMN:
                return self.column(feature.columns[0])
            case FeatureKind.MEAN:
                return self._average()
            case FeatureKind.STRONGEST:
                return _("the strongest subject") if self.of_students else _("the highest column")
        return _("%(first)s minus %(second)s") % self._sides(feature)

    def feature(self, feature: Feature) -> str:
        return self._qualify(feature, self.subject(feature))

    def condition(self, condition: Condition) -> str:
        if (key := (condition, get_language())) not in self._worded:
            self._worded[key] = self._condition(condition)
        return self._worded[key]

    def _condition(self, condition: Condition) -> str:
        feature = condition.feature
        if isinstance(condition, Interval):
            return self._qualify(feature, self._interval(condition))
        if isinstance(condition, InSet):
            value = str(SET_NAMES.get(condition.fuzzy_set.name, condition.fuzzy_set.name))
            return _("%(name)s is %(range)s") % {"name": self.feature(feature), "range": value}
        return self._qualify(feature, self._one_of(condition))

    @cached_property
    def unscoped(self) -> "Wording":
        """For where `scopes` are stated once, beside the conditions."""
        return replace(self, has_definitions=True)

    def scopes(self, features: Iterable[Feature]) -> list[str]:
        """What each average and "strongest" covers."""
        named = {
            (self.subject(each), _join(self._levelling(each), self._scope(each)))
            if each.kind == FeatureKind.STRONGEST
            else (self._average(), self._scope(each))
            for each in features
        }
        return [f"{capfirst(name)}: {scope}." for name, scope in sorted(named) if scope]

    def premise(self, rule: Rule) -> str:
        conditions = (wording.condition(each) for wording, each in self._scoping_once(rule))
        return f" {_('AND')} ".join(conditions) or _("always")

    def reasons(self, rule: Rule, row: Mapping[str, Any]) -> list[str]:
        """Each test of the rule as it went for this row: "Math is at least 8 (8.5)"."""
        return [str(wording.reason(each, row)) for wording, each in self._scoping_once(rule)]

    def reason(self, condition: Condition, row: Mapping[str, Any]) -> Reason:
        """The condition with the row's own figures or, if the row does not meet it, what is true instead."""
        feature, value = condition.feature, _value_of(condition.feature, row)
        if value is None:
            text = _("%(name)s is not known, so every branch counts in part")
            return Reason(text % {"name": self.subject(feature)}, "")
        own, degree = self._show_value(feature, row, value, condition), condition.degree(value)
        if not degree:
            return Reason(_("%(name)s does not fit this rule") % {"name": self.subject(feature)}, own)
        statement = self.condition(condition)
        if isinstance(condition, InSet) and degree < 1:
            statement = _("%(condition)s in part") % {"condition": statement}
        if degree < 1:
            own = f"{own}; {_('fits %(share)s') % {'share': percent(min(max(degree, 0.01), 0.99))}}"
        elif (
            feature.kind == FeatureKind.STRONGEST
            and isinstance(condition, OneOf)
            and _shorten(condition) == (False, [value])
        ):
            own = own.removeprefix(f"{self.column(value)} ")
        return Reason(statement, own)

    def own_value(self, feature: Feature, row: Mapping[str, Any]) -> str:
        """What the row has for this feature, in its own marks."""
        if (value := _value_of(feature, row)) is None:
            return _("no mark") if self.of_students else _("not known")
        return self._show_value(feature, row, value, None)

    def _scoping_once(self, rule: Rule) -> Iterable[tuple["Wording", Condition]]:
        stated = set()
        for condition in rule.conditions:
            scope = tuple(self.scopes([condition.feature])) if condition.feature.kind != FeatureKind.COLUMN else ()
            yield self.unscoped if scope in stated else self, condition
            stated.add(scope)

    def _show_value(self, feature: Feature, row: Mapping[str, Any], value: Any, condition: Condition | None) -> str:
        known = {column: row[column] for column in feature.columns if _is_known(row.get(column))}
        if feature.kind == FeatureKind.STRONGEST:
            level = [] if feature.standardised else [other for other in known if known[other] == known[value]]
            own = f"{', '.join(map(self.column, level or [value]))} {number(known[value], DECIMALS)}"
            return f"{own}; {_('a tie goes to the first')}" if len(level) > 1 else own
        if feature.labels:
            return _look_up(self.values, str(value))
        decimals = _decimals_apart(feature, value, condition)
        if not feature.standardised:
            return _show_marks(feature, known, decimals)
        is_gap = feature.kind in (FeatureKind.DIFFERENCE, FeatureKind.RELATIVE)
        text = _("%(marks)s; levelled gap: %(value)s") if is_gap else _("%(marks)s; levelled: %(value)s")
        marks = _show_marks(feature, known, USUAL_DECIMALS)
        return text % {"marks": marks, "value": number(_level(feature, value), decimals)}

    def _sides(self, feature: Feature) -> dict[str, str]:
        if feature.kind == FeatureKind.RELATIVE:
            return {"first": self.column(str(feature.subject)), "second": self._average()}
        return {"first": self.column(feature.columns[0]), "second": self.column(feature.columns[1])}

    def _average(self) -> str:
        return _("own average") if self.of_students else _("the row's average")

    def _scope(self, feature: Feature) -> str:
        """The columns that count or, if they are clearly fewer, those that do not. Empty if all count."""
        others = [column for column in self.inputs if column not in feature.columns]
        if not others or feature.kind in (FeatureKind.COLUMN, FeatureKind.DIFFERENCE):
            return ""
        if 2 * len(others) < len(feature.columns):
            return _("not counting %(columns)s") % {"columns": ", ".join(map(self.column, others))}
        return _("counting only %(columns)s") % {"columns": ", ".join(map(self.column, feature.columns))}

    def _qualify(self, feature: Feature, text: str) -> str:
        if not self.has_definitions:
            return _join(text, self._levelling(feature), self._scope(feature))
        # A gap or an average would be false of the marks as they stand, so it always says that it is levelled.
        return text if feature.kind == FeatureKind.STRONGEST else _join(text, self._levelling(feature))

    def _levelling(self, feature: Feature) -> str:
        if not feature.standardised:
            return ""
        return _("on levelled marks") if self.of_students else _("on levelled values")

    def _interval(self, interval: Interval) -> str:
        feature, bounds = interval.feature, _bounds_of(interval)
        if feature.kind in (FeatureKind.RELATIVE, FeatureKind.DIFFERENCE) and len(bounds) == 1 and not interval.is_soft:
            is_low, bound = bounds[0]
            if bound.inclusive == is_low:
                gap = _show_limit(feature, abs(bound.value))
                if self.of_students:
                    gap = (_("%(gap)s point") if gap == "1" else _("%(gap)s points")) % {"gap": gap}
                return _CONTRASTS[is_low, (bound.value > 0) - (bound.value < 0)] % {**self._sides(feature), "gap": gap}
        limits = [_describe_bound(feature, is_low, bound) for is_low, bound in bounds]
        span = _("%(low)s but %(high)s") % {"low": limits[0], "high": limits[1]} if len(limits) == 2 else limits[0]
        return _("%(name)s is %(range)s") % {"name": self.subject(feature), "range": span}

    def _one_of(self, condition: OneOf) -> str:
        feature, negated = condition.feature, condition.negated
        values = [_look_up(self.values, value) for value in condition.values]
        if feature.kind == FeatureKind.STRONGEST:
            negated, subjects = _shorten(condition)
            values = [self.column(subject) for subject in subjects]
        text = _("%(name)s is not %(values)s") if negated else _("%(name)s is %(values)s")
        return text % {"name": self.subject(feature), "values": f" {_('or')} ".join(values)}


def _shorten(condition: OneOf) -> tuple[bool, list[str]]:
    """Whether a test of the strongest is negated, and its subjects: "is C" in place of "is not A or B"."""
    rest = [column for column in condition.feature.columns if column not in condition.values]
    if condition.negated and 0 < len(rest) < len(condition.values):
        return False, rest
    return condition.negated, list(condition.values)


def _join(*phrases: str) -> str:
    return ", ".join(filter(None, phrases))


def _look_up(names: Mapping[str, str], key: str) -> str:
    with suppress(KeyError):
        return names[key]
    return key


def _is_known(value: Any) -> bool:
    return value is not None and value == value and value != ""


def _value_of(feature: Feature, row: Mapping[str, Any]) -> Any:
    """A number, or a nominal feature's value; None if the row lacks what it takes."""
    known = {column: row[column] for column in feature.columns if _is_known(row.get(column))}
    if feature.labels:
        return label_of(*known.values()) if known else None
    [value] = feature.evaluate(lambda column: np.array([known.get(column, np.nan)], float)).tolist()
    if value != value:
        return None
    return feature.columns[int(value)] if feature.kind == FeatureKind.STRONGEST else value


def _bounds_of(interval: Interval) -> list[tuple[bool, Bound]]:
    """Each with whether it is the lower one."""
    return [(is_low, bound) for is_low, bound in ((True, interval.low), (False, interval.high)) if bound]


def _describe_bound(feature: Feature, is_low: bool, bound: Bound) -> str:
    if not bound.ramp:
        return _BOUNDS[is_low, bound.inclusive] % {"value": _show_limit(feature, bound.value)}
    text = _("over %(low)s (in full from %(high)s)") if is_low else _("under %(high)s (in full up to %(low)s)")
    low, high = (_show_limit(feature, bound.value + side * bound.ramp) for side in (-1, 1))
    return text % {"low": low, "high": high}


def _show_limit(feature: Feature, limit: float) -> str:
    return number(_level(feature, limit), _limit_decimals(feature))


def _limit_decimals(feature: Feature) -> int:
    """A levelled limit is given to a thousandth of a mark, and as fine a part of the spread on any other scale."""
    return max(3 - round(log10(fmean(feature.scales))), 0) if feature.standardised else DECIMALS


def _decimals_apart(feature: Feature, value: float, condition: Condition | None) -> int:
    """The fewest decimals with which a value still looks to be on its own side of each limit."""
    bounds = _bounds_of(condition) if isinstance(condition, Interval) else []
    limits = [_level(feature, bound.value + side * bound.ramp) for _, bound in bounds for side in (-1, 1)]
    distance = min((abs(_level(feature, value) - limit) for limit in limits), default=1.0)
    if distance < 10**-DECIMALS:
        return _limit_decimals(feature)
    return next((count for count in range(USUAL_DECIMALS, DECIMALS) if distance > 1.01 * 10**-count), DECIMALS)


def _show_marks(feature: Feature, known: Mapping[str, float], decimals: int) -> str:
    mean = fmean(known.values())
    if feature.kind in (FeatureKind.COLUMN, FeatureKind.MEAN):
        return number(mean, decimals)
    first, second = known.values() if feature.kind == FeatureKind.DIFFERENCE else (known[str(feature.subject)], mean)
    return _("%(first)s against %(second)s") % {"first": number(first, decimals), "second": number(second, decimals)}


def _level(feature: Feature, value: float) -> float:
    """Standard deviations as marks, on a scale that has the mean centre and spread of the feature's columns."""
    if not feature.standardised:
        return value
    is_gap = feature.kind in (FeatureKind.DIFFERENCE, FeatureKind.RELATIVE)
    return value * fmean(feature.scales) + (0 if is_gap else fmean(feature.centres))

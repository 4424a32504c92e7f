"""A tree's tests and rules in plain words, in the reader's language. It knows nothing of the database."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from apps.mining.features import Feature, Kind
from apps.mining.rules import Bound, Condition, InSet, Interval, OneOf, Rule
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

    def premise(self, rule: Rule) -> str:
        return f" {_('AND')} ".join(map(self.condition, rule.conditions)) or _("always")

    def rule(self, rule: Rule) -> str:
        if not rule.conditions:
            return _("ALWAYS %(label)s") % {"label": self.label(rule.label)}
        return _("IF %(premise)s THEN %(label)s") % {"premise": self.premise(rule), "label": self.label(rule.label)}

    def reasons(self, rule: Rule, row: Mapping[str, Any]) -> list[str]:
        """Each condition with the row's own marks: "Math is at least 8 (8.5)"."""
        return [f"{self.condition(each)} ({self.own_value(each.feature, row)})" for each in rule.conditions]

    def own_value(self, feature: Feature, row: Mapping[str, Any]) -> str:
        """What the row has for this feature, in its own marks."""
        known = {column: row[column] for column in feature.columns if _is_known(row.get(column))}
        needed = [feature.subject] if feature.subject else feature.columns if feature.kind == Kind.DIFFERENCE else []
        if not known or any(column not in known for column in needed):
            return _("no mark") if self.of_students else _("not known")
        if feature.kind == Kind.COLUMN:
            return _show(*known.values())
        if feature.kind == Kind.DIFFERENCE:
            first, second = map(_show, known.values())
            return _("%(first)s against %(second)s") % {"first": first, "second": second}
        if feature.kind == Kind.STRONGEST:
            best = max(known, key=lambda column: _standardise(feature, column, known[column]))
            return f"{self.column(best)} {_show(known[best])}"
        mean = _show(sum(known.values()) / len(known))
        if feature.kind == Kind.MEAN:
            return mean
        return _("%(first)s against %(second)s") % {"first": _show(known[str(feature.subject)]), "second": mean}

    def _bare_feature(self, feature: Feature) -> str:
        match feature.kind:
            case Kind.COLUMN:
                return self.column(feature.columns[0])
            case Kind.MEAN:
                return _("own average")
            case Kind.STRONGEST:
                return _("the strongest subject") if self.of_students else _("the highest column")
        return _("%(first)s minus %(second)s") % self._sides(feature)

    def _sides(self, feature: Feature) -> dict[str, str]:
        if feature.kind == Kind.RELATIVE:
            return {"first": self.column(str(feature.subject)), "second": _("own average")}
        return {"first": self.column(feature.columns[0]), "second": self.column(feature.columns[1])}

    def _qualify(self, feature: Feature, text: str) -> str:
        if not feature.standardised:
            return text
        return (_("%(test)s, relative to the cohort") if self.of_students else _("%(test)s, standardised")) % {
            "test": text
        }

    def _interval(self, interval: Interval) -> str:
        feature = interval.feature
        bounds = [(is_low, bound) for is_low, bound in ((True, interval.low), (False, interval.high)) if bound]
        if feature.kind in (Kind.RELATIVE, Kind.DIFFERENCE) and len(bounds) == 1:
            is_low, bound = bounds[0]
            if bound.inclusive == is_low and (bound.value or not (bound.ramp and self.shows_ramps)):
                sign = (bound.value > 0) - (bound.value < 0)
                gap = self._bound(Bound(abs(bound.value), bound.inclusive, bound.ramp * self.shows_ramps), feature)
                if self.of_students and not feature.standardised:
                    gap = (_("%(gap)s point") if gap == "1" else _("%(gap)s points")) % {"gap": gap}
                return _CONTRASTS[is_low, sign] % {**self._sides(feature), "gap": gap}
        limits = [_BOUNDS[is_low, bound.inclusive] % {"value": self._bound(bound, feature)} for is_low, bound in bounds]
        span = _("%(low)s but %(high)s") % {"low": limits[0], "high": limits[1]} if len(limits) == 2 else limits[0]
        return _("%(name)s is %(range)s") % {"name": self._bare_feature(feature), "range": span}

    def _bound(self, bound: Bound, feature: Feature) -> str:
        value = number(bound.value, MOST_DECIMALS)
        if bound.ramp and self.shows_ramps:
            value = f"{value} ± {number(bound.ramp, MOST_DECIMALS)}"
        elif bound.ramp:
            value = _("about %(value)s") % {"value": value}
        return _("%(value)s steps") % {"value": value} if feature.standardised else value

    def _one_of(self, condition: OneOf) -> str:
        feature = condition.feature
        values = map(self.column, condition.values) if feature.kind == Kind.STRONGEST else condition.values
        text = _("%(name)s is not %(values)s") if condition.negated else _("%(name)s is %(values)s")
        return text % {"name": self._bare_feature(feature), "values": f" {_('or')} ".join(values)}


def _look_up(names: Mapping[str, str], key: str) -> str:
    with suppress(KeyError):
        return names[key]
    return key


def _is_known(value: Any) -> bool:
    return value is not None and value == value and value != ""


def _show(value: Any) -> str:
    return value if isinstance(value, str) else number(value)


def _standardise(feature: Feature, column: str, mark: float) -> float:
    at = feature.columns.index(column)
    return (mark - feature.centres[at]) / feature.scales[at] if feature.standardised else mark

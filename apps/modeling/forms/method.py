"""The choice of a method and its options, for "modeling/_method_form.html". It suits any table."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.core.messages import BadInput
from apps.mining.growth.fuzzy_sets import sets_from_peaks
from apps.mining.methods import DEFAULT_METHOD, FOUNDING_METHOD, METHODS, TreeMethod
from apps.mining.options import TreeOptions
from apps.mining.preparation.bands import parse_cuts
from apps.mining.reducts import ReductOptions
from apps.ui.components import number
from apps.ui.forms import NumberField, NumbersField
from apps.ui.pages import say

LARGEST_STOP = 1_000_000


class MethodForm(forms.Form):
    """Every field may be left out, and then has the method's default. A valid form has `options`."""

    method = forms.ChoiceField(choices=[(key, key) for key in METHODS], required=False)
    purity = NumberField(
        label=_("Stop at a purity (%)"),
        help_text=_("A group is not split further once this share of it has one answer."),
        required=False,
        min_value=1,
        max_value=100,
    )
    max_depth = forms.IntegerField(
        label=_("Most questions in a rule"),
        help_text=_("Fewer give shorter rules."),
        required=False,
        min_value=1,
        max_value=LARGEST_STOP,
    )
    min_leaf = forms.IntegerField(
        label=_("Smallest branch"),
        help_text=_("A rule about very few rows is mostly chance."),
        required=False,
        min_value=1,
        max_value=LARGEST_STOP,
    )
    min_weight = NumberField(
        label=_("Smallest group to split"),
        help_text=_("A group with fewer rows than this is left whole."),
        required=False,
        min_value=0,
        max_value=LARGEST_STOP,
    )
    unpruned = forms.BooleanField(
        label=_("Do not cut the tree back"),
        help_text=_("Keeps every branch, also those that are probably chance."),
        required=False,
    )
    reduct_first = forms.BooleanField(
        label=_("Find a reduct first"),
        help_text=_("A reduct is a small set of columns that tells the answers apart as well as all of them do."),
        required=False,
    )
    reduct_kind = forms.ChoiceField(
        label=_("What the reduct keeps"),
        help_text=_("The two differ only where equal rows have different answers, and not at the automatic tolerance."),
        required=False,
        choices=[("pairs", _("Pairs that can be told apart")), ("positive-region", _("Rows that are certain"))],
    )
    tolerance_kind = forms.ChoiceField(
        label=_("Tolerance"),
        help_text=_("Automatic keeps what helps on unseen rows. On real marks an exact reduct drops almost nothing."),
        required=False,
        choices=[("auto", _("Automatic")), ("exact", _("None (an exact reduct)")), ("own", _("A share of my own"))],
    )
    tolerance = NumberField(
        label=_("Share that may be lost (%)"),
        help_text=_("A larger share keeps fewer columns."),
        required=False,
        min_value=0,
        max_value=99,
    )
    bands = forms.ChoiceField(
        label=_("Bands"),
        help_text=_("A reduct compares bands of marks. The official ones are cut at 3.5, 5, 6.5 and 8."),
        required=False,
        choices=[
            ("default", _("To suit the scale")),
            ("official", _("Official bands")),
            ("quantiles", _("Five equal groups")),
            ("learned", _("Learned from the answers")),
            ("own", _("Cuts of my own")),
        ],
    )
    cuts = NumbersField(label=_("Cuts"), help_text=_("From low to high, such as 5; 6.5; 8."), required=False)
    set_count = forms.TypedChoiceField(
        label=_("Fuzzy sets for each column"),
        help_text=_("They overlap, so a mark can be partly medium and partly high. They are placed to suit the data."),
        required=False,
        coerce=int,
        initial=3,
        choices=[(count, count) for count in range(2, 6)],
    )

    options: TreeOptions

    def __init__(
        self, data: Any = None, *, columns: Mapping[str, str], options: TreeOptions | None = None, **settings: Any
    ) -> None:
        """`columns` names the numeric columns, which may have cuts and fuzzy sets of their own.

        `options` are preselected.
        """
        super().__init__(data, **settings)
        if options:
            self.initial = {**self.initial, **_as_answers(options, columns)}
        self.columns = list(columns)
        for position, name in enumerate(columns.values()):
            for prefix in ("cuts", "peaks"):
                self.fields[f"{prefix}_{position}"] = NumbersField(label=name, required=False, max_length=200)

    @property
    def methods(self) -> list[tuple[str, TreeMethod, bool]]:
        chosen = self["method"].value() or DEFAULT_METHOD
        return [(key, method, key == chosen) for key, method in METHODS.items()]

    @property
    def cut_fields(self) -> list[forms.BoundField]:
        return [self[f"cuts_{position}"] for position in range(len(self.columns))]

    @property
    def peak_fields(self) -> list[forms.BoundField]:
        return [self[f"peaks_{position}"] for position in range(len(self.columns))]

    @property
    def is_customised(self) -> bool:
        return bool(self.errors) or (self["method"].value() or DEFAULT_METHOD) != DEFAULT_METHOD

    def clean(self) -> None:
        given = self.cleaned_data.get
        name = given("method") or DEFAULT_METHOD
        method, is_founding = METHODS[name], name == FOUNDING_METHOD
        has_reduct = is_founding or (given("reduct_first") and not method.has_own_reduct)
        peaks = (
            self._by_column("peaks", lambda text: sets_from_peaks(parse_cuts(text))) if method.has_fuzzy_sets else {}
        )
        self.options = TreeOptions(
            method=name,
            reduct=self._reduct("exact" if is_founding else given("tolerance_kind")) if has_reduct else None,
            purity=(given("purity") or 0) / 100 or None,
            max_depth=given("max_depth"),
            min_leaf=given("min_leaf"),
            min_weight=given("min_weight"),
            prune=not (method.prunes and given("unpruned")),
            fuzzy_sets=peaks,
            fuzzy_set_count=(method.has_fuzzy_sets and given("set_count")) or self.fields["set_count"].initial,
        )

    def _reduct(self, tolerance_kind: str | None) -> ReductOptions:
        given = self.cleaned_data.get
        tolerance: Any = None if tolerance_kind == "exact" else "auto"
        if tolerance_kind == "own":
            tolerance = self._parse("tolerance", lambda share: share / 100)
        bands: Any = self._parse("cuts", parse_cuts) if given("bands") == "own" else given("bands")
        own_cuts = self._by_column("cuts", parse_cuts)
        return ReductOptions(given("reduct_kind") or "pairs", tolerance, bands or "default", own_cuts)

    def _by_column(self, prefix: str, parse: Callable[[str], Any]) -> dict[str, Any]:
        fields = {column: f"{prefix}_{position}" for position, column in enumerate(self.columns)}
        parsed = {column: self._parse(name, parse) for column, name in fields.items() if self.cleaned_data.get(name)}
        return {column: value for column, value in parsed.items() if value}

    def _parse(self, name: str, parse: Callable[[Any], Any]) -> Any:
        """A field that the other choices make necessary. None, with an error on the field, if it is unusable."""
        if name in self.errors:
            return None
        if self.cleaned_data[name] in (None, ""):
            self.add_error(name, self.fields[name].error_messages["required"])
            return None
        try:
            return parse(self.cleaned_data[name])
        except BadInput as error:
            is_about_peaks = name.startswith("peaks")
            self.add_error(
                name, _("Give two to five peaks from low to high, such as 5; 6.5; 8.") if is_about_peaks else say(error)
            )
            return None


def describe_options(options: TreeOptions) -> list[str]:
    """The stops and the reduct, in the form's words."""
    fields: dict[str, Any] = MethodForm.base_fields
    answers, lines = _as_answers(options, ()), []
    own = {"tolerance_kind": f"{number(answers.get('tolerance'))}%", "bands": answers.get("cuts")}
    for name in ("max_depth", "min_leaf", "min_weight", "purity", "reduct_kind", "tolerance_kind", "bands"):
        if value := answers.get(name):
            shown = dict(fields[name].choices)[value] if isinstance(value, str) else number(value)
            lines.append(f"{fields[name].label}: {own[name] if value == 'own' else shown}")
    return lines if options.prune else [*lines, str(fields["unpruned"].label)]


def _as_answers(options: TreeOptions, columns: Iterable[str]) -> dict[str, Any]:
    """What one would fill in to get these options."""
    answers: dict[str, Any] = {
        "method": options.name,
        "purity": options.purity and round(100.0 * options.purity, 9),
        "max_depth": options.max_depth,
        "min_leaf": options.min_leaf,
        "min_weight": options.min_weight,
        "unpruned": not options.prune,
        "reduct_first": bool(options.reduct) and options.name != FOUNDING_METHOD,
        "set_count": options.fuzzy_set_count,
    }
    if reduct := options.reduct:
        tolerance, bands = reduct.tolerance, reduct.bands
        answers["reduct_kind"] = reduct.kind
        if isinstance(tolerance, int | float):
            answers |= {"tolerance_kind": "own", "tolerance": round(100.0 * tolerance, 9)}
        else:
            answers["tolerance_kind"] = tolerance or "exact"
        answers |= {"bands": bands} if isinstance(bands, str) else {"bands": "own", "cuts": _as_typed(bands)}
    for position, column in enumerate(columns):
        answers[f"cuts_{position}"] = _as_typed(reduct.column_cuts.get(column, ()) if reduct else ())
        peaks = (each.edges[1 if at else 2] for at, each in enumerate(options.fuzzy_sets.get(column, ())))
        answers[f"peaks_{position}"] = _as_typed(peaks)
    return answers


def _as_typed(numbers: Iterable[float]) -> str:
    return "; ".join(f"{each:.12g}" for each in numbers)

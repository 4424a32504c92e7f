"""A tree's rules, filtered, sorted and paged by the URL, for "modeling/_rules.html" and for Excel."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from django import forms
from django.core.paginator import Page
from django.http import HttpRequest, HttpResponse
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from apps.mining.rules import Rule, Rules, rules_of
from apps.mining.trees.stored import Tree
from apps.modeling.display.drawing import NodeUrl, define_terms, is_levelled
from apps.modeling.display.shares import series_of
from apps.modeling.display.wording import Wording
from apps.ui.downloads import Table, download_workbook
from apps.ui.forms import NumberField
from apps.ui.pages import paginate

RULES_PER_PAGE = 16


class RuleFilter(forms.Form):
    answer = forms.ChoiceField()
    accuracy = NumberField(label=gettext_lazy("Right at least (%)"), required=False, min_value=0, max_value=100)
    coverage = NumberField(label=gettext_lazy("Covers at least (%)"), required=False, min_value=0, max_value=100)
    order = forms.ChoiceField(
        label=gettext_lazy("Order of rules"),
        required=False,
        choices=[
            ("", gettext_lazy("Widest first")),
            ("accuracy", gettext_lazy("Most accurate first")),
            ("answer", gettext_lazy("By answer")),
        ],
    )

    def __init__(self, request: HttpRequest, tree: Tree, wording: Wording) -> None:
        super().__init__(request.GET, auto_id="rule_%s")
        self.tree = tree
        choices = [("", _("Any answer")), *((label, wording.label(label)) for label in tree.classes)]
        self.fields["answer"] = forms.ChoiceField(label=_("Answer"), required=False, choices=choices)

    def select(self) -> Rules:
        """A field with an error filters nothing."""
        self.is_valid()
        given = self.cleaned_data.get
        rules = rules_of(self.tree).where(
            label=given("answer") or None,
            min_accuracy=(given("accuracy") or 0) / 100,
            min_coverage=(given("coverage") or 0) / 100,
        )
        if given("order") == "answer":
            return rules.sorted_by("label", descending=False)
        return rules.sorted_by("accuracy") if given("order") else rules


class ShownRule(NamedTuple):
    rule: Rule
    conditions: list[str]
    answer: str
    series: int
    size: str
    url: str


@dataclass(frozen=True)
class RuleList:
    form: RuleFilter
    page: Page[Any]
    shown: list[ShownRule]
    total: int
    is_soft: bool
    is_levelled: bool
    scopes: list[str]


def list_rules(request: HttpRequest, tree: Tree, wording: Wording, *, node_url: NodeUrl | None = None) -> RuleList:
    form = RuleFilter(request, tree, wording)
    page = paginate(request, form.select(), RULES_PER_PAGE)
    shown = [show_rule(tree, rule, wording.unscoped, node_url(rule.leaf) if node_url else "") for rule in page]
    scopes = define_terms(tree, wording)
    return RuleList(form, page, shown, len(rules_of(tree)), bool(tree.ramp.any()), is_levelled(tree), scopes)


def show_rule(tree: Tree, rule: Rule, wording: Wording, url: str = "") -> ShownRule:
    conditions = [wording.condition(condition) for condition in rule.conditions]
    series = series_of(tree.classes.index(rule.label))
    return ShownRule(rule, conditions, wording.label(rule.label), series, wording.count(rule.rows), url)


def download_rules(request: HttpRequest, tree: Tree, wording: Wording, name: str) -> HttpResponse:
    """All the rules that the URL's filters leave."""
    header = [_("IF"), _("THEN"), _("Right (%)"), _("Covers (%)"), _("Students") if wording.of_students else _("Cases")]
    rows = (
        [
            capfirst(wording.unscoped.premise(rule)),
            wording.label(rule.label),
            round(100 * rule.accuracy, 1),
            round(100 * rule.coverage, 2),
            round(rule.rows, 1),
        ]
        for rule in RuleFilter(request, tree, wording).select()
    )
    terms = [[each] for each in define_terms(tree, wording)]
    definitions = [Table(_("Definitions"), [_("Definitions")], terms)] if terms else []
    return download_workbook(name, Table(_("Rules"), header, rows), *definitions)

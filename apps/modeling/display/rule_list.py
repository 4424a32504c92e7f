"""A tree's rules, filtered, sorted and paged by the URL, for "modeling/_rules.html"."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from django import forms
from django.core.paginator import Page
from django.http import HttpRequest, QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from apps.mining.rules import Rule, Rules, rules_of
from apps.mining.trees.stored import Tree
from apps.modeling.display.cards import NodeUrl, series_of
from apps.modeling.display.wording import Wording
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

    def __init__(self, query: QueryDict, tree: Tree, wording: Wording) -> None:
        super().__init__(query, auto_id="rule_%s")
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


def list_rules(request: HttpRequest, tree: Tree, wording: Wording, *, node_url: NodeUrl | None = None) -> RuleList:
    form = RuleFilter(request.GET, tree, wording)
    page = paginate(request, form.select(), RULES_PER_PAGE)
    shown = [show_rule(tree, rule, wording.unscoped, node_url(rule.leaf) if node_url else "") for rule in page]
    return RuleList(form, page, shown, len(rules_of(tree)), bool(tree.ramp.any()))


def show_rule(tree: Tree, rule: Rule, wording: Wording, url: str = "") -> ShownRule:
    conditions = [wording.condition(condition) for condition in rule.conditions]
    series = series_of(tree.classes.index(rule.label), tree.classes)
    return ShownRule(rule, conditions, wording.label(rule.label), series, wording.count(rule.rows), url)

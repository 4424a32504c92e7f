"""The page of an outlook: how close it came, and each elective's tree and rules."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from apps.modeling.display.drawing import draw_tree
from apps.modeling.display.outlook_test import ShownTest
from apps.modeling.models import StoredOutlook
from apps.modeling.outlooks.band_trees import LEAST_BEHIND_A_RULE, band_wording, count_rule, word_rule
from apps.schools.access import PRINCIPAL, StaffRequest, allow
from apps.students.subjects.names import subject_names
from apps.ui.filters import FilterForm
from apps.ui.pages import render_page


@allow(PRINCIPAL)
def outlook_page(request: StaffRequest, outlook_id: int) -> HttpResponse:
    stored = get_object_or_404(StoredOutlook, pk=outlook_id)
    names = subject_names(request.school)
    context: dict[str, Any] = {"stored": stored, "shown": ShownTest(stored.outlook, names)}
    if electives := {key: names[key] for key in stored.outlook.electives if key in stored.band_trees}:
        elective = FilterForm(request.GET).choose("elective", _("Elective"), electives)
        tree, grown, wording = stored.trees[elective], stored.band_trees[elective], band_wording(names)
        rules = [count_rule(tree, leaf) for leaf in tree.leaves.tolist() if tree.rows[leaf] >= LEAST_BEHIND_A_RULE]
        context |= {
            "electives": electives,
            "elective": elective,
            "kept": [wording.column(column) for column in grown.kept],
            "drawing": draw_tree(request, tree, wording),
            "rules": [
                word_rule(rule, grown.subject, names, of_earlier=stored.is_of_earlier_students)
                for rule in sorted(rules, key=lambda rule: (-rule.mark, -rule.reached / rule.students))
            ],
        }
    return render_page(request, "modeling/outlook.html", context, parts=("tree",))

"""Learning which earlier results lead to failing a later subject. Only workers import this."""

from typing import Any

from apps.core.messages import BadInput
from apps.mining.options import TreeOptions
from apps.modeling.dataset.examples import gather_examples
from apps.modeling.dataset.recipes import Recipe
from apps.modeling.training.tested_tree import Lessons
from apps.schools.models import School
from apps.studies.analysis import Findings, Report, analyse

MOST_QUESTIONS = 4
LEAST_LEAF = 5
USUAL_PURITY = 0.9


def learn_warning(
    school: School, recipe: Recipe, purity: float | None, report: Report
) -> tuple[dict[str, Any], Findings]:
    """The study's question and findings. `gather_examples` refuses inputs that do not come before the target."""
    examples = gather_examples(school, recipe)
    rows = len(examples.items)
    commoner = examples.label_counts[0][1] / rows
    if purity is not None and purity <= commoner:
        raise BadInput(
            "{share}% of all the students already have the same result, so the tree would stop at once. "
            "Choose a higher purity, or leave it empty.",
            share=round(100 * commoner),
        )
    options = TreeOptions(
        "c45",
        purity=purity or max(USUAL_PURITY, (1 + commoner) / 2),
        max_depth=MOST_QUESTIONS,
        min_leaf=max(LEAST_LEAF, rows // 100),
    )
    lessons = Lessons.of(examples)
    question = {"recipe": recipe.to_json(), "inputs": examples.inputs.to_json()}
    return question, analyse(lessons.table, options, report, lessons.students)

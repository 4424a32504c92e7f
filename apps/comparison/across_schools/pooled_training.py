"""Training one model on many schools' students. It loads pandas and the kernels, so only jobs import it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np

from apps.comparison.across_schools.histories import read_history, read_top_marks, rescale
from apps.comparison.marks.small_groups import FEWEST, round_count
from apps.comparison.models import PooledModel
from apps.core.marks import TOP_MARK
from apps.core.messages import BadInput, Message
from apps.mining.options import TreeOptions
from apps.mining.plain_data import as_json
from apps.mining.trees.stored import Tree
from apps.modeling.dataset.examples import LEARNED_SHARE, MOST_LABELS, Example, Examples
from apps.modeling.dataset.inputs import Inputs
from apps.modeling.dataset.recipes import Labels
from apps.modeling.dataset.relative_periods import Slot
from apps.modeling.training.importance import weigh_columns
from apps.modeling.training.tested_tree import Report, learn
from apps.schools.models import School, User
from apps.students.subjects.catalogue import SUBJECTS

# A tree of a few rules learns nothing more from further students, so memory need not grow with the province.
MOST_STUDENTS = 20_000
FEWEST_SCHOOLS = 2
SMALLEST_LEAF = 3 * FEWEST
COMMON_SCALE = dict.fromkeys(SUBJECTS, float(TOP_MARK))


def train_pooled(admin: User, grade: int, answer: str, term: str, report: Report) -> PooledModel:
    """Not yet saved. It reads the term's report averages."""
    slots, labels = (Slot(0, term),), Labels("aptitude")
    sizes: list[int] = []

    def stream(schools: Sequence[School]) -> Iterator[Example]:
        for done, school in enumerate(schools):
            report(0.6 * done / len(schools), None)
            if history := read_history(school, grade, slots, labels):
                sizes.append(len(history))
                own = read_top_marks(school)
                yield from (rescale(example, own, COMMON_SCALE)._replace(gender="") for example in history)

    report(0, Message("Reading each school's marks…"))
    examples = _usable(sample(stream(list(admin.department.schools.order_by("pk"))), MOST_STUDENTS), slots)
    if len(sizes) < FEWEST_SCHOOLS or len(examples.label_counts) < 2:
        raise BadInput(
            "Too few schools have both these marks and an answer to learn. At least {schools} are needed, with 20 "
            "students each. Try another grade, term or answer.",
            schools=FEWEST_SCHOOLS,
        )
    model, tested = learn(
        examples,
        TreeOptions("auto", min_leaf=SMALLEST_LEAF),
        top_marks=COMMON_SCALE,
        rivals={},
        report=lambda share, step: report(0.6 + 0.4 * share, step),
    )
    model, figures = replace(model, tree=blur_tree(model.tree)), as_json(tested)
    version = {
        "grade": grade,
        "students": round_count(examples.students) or 0,
        "source": tested.verdict.source,
        "method": model.options.name,
        "kept": list(weigh_columns(model.tree)),
        "is_shareable": True,
        "inputs_json": as_json(examples.inputs) | {"slots": [slot.key for slot in slots]},
        "labels_json": as_json(labels),
        "report": figures | {"evaluation": _blur_evaluation(figures["evaluation"])},
        "model_json": model.to_json(),
    }
    return PooledModel(
        department=admin.department,
        author=admin,
        schools=len(sizes),
        drawn_from=round_count(sum(sizes)) if sum(sizes) > MOST_STUDENTS else None,
        version=version,
    )


def sample(examples: Iterable[Example], size: int) -> list[Example]:
    """Each has the same chance of being kept, and no more than `size` are ever held."""
    random = Random(0)
    kept: list[Example] = []
    for seen, example in enumerate(examples):
        if seen < size:
            kept.append(example)
        elif (at := random.randint(0, seen)) < size:
            kept[at] = example
    return kept


def blur_counts(counts: np.ndarray) -> np.ndarray:
    """(classes,) to the nearest ten. The classes with too few share their rounded sum equally."""
    few = counts < FEWEST
    blurred = np.array([round_count(int(count)) or 0 for count in counts], float)
    if few.any():
        blurred[few] = (round_count(int(counts[few].sum())) or 0) / few.sum()
    return blurred


def blur_tree(tree: Tree) -> Tree:
    """Every figure is made anew from the leaves' blurred counts, and each leaf keeps its answer."""
    weights = np.zeros_like(tree.weights)
    for leaf in tree.leaves:
        weights[leaf] = blur_counts(tree.weights[leaf])
    for node in range(len(tree) - 1, 0, -1):
        weights[tree.parent[node]] += weights[node]
    # One more student for each class keeps a hidden class from seeming impossible.
    chances = weights + 1
    for node in tree.leaves:
        answer = tree.predicted[node]
        rivals = chances[node] >= chances[node, answer]
        chances[node, rivals] = chances[node, rivals].mean()
        chances[node, answer] += 0.01
    return replace(tree, weights=weights, smoothed=chances / chances.sum(axis=1, keepdims=True))


def _usable(examples: list[Example], slots: tuple[Slot, ...]) -> Examples:
    """With the answers that enough students have, and the subjects that most have."""
    answers = Counter(example.label for example in examples).most_common(MOST_LABELS)
    common = {label for label, count in answers if count >= FEWEST}
    marked = Counter(subject for example in examples for subject in example.row)
    inputs = Inputs(slots, tuple(key for key in SUBJECTS if marked[key] >= LEARNED_SHARE * len(examples)))
    return Examples(
        inputs, [each._replace(row=row) for each in examples if each.label in common and (row := inputs.pick(each.row))]
    )


def _blur_evaluation(evaluation: dict[str, Any]) -> dict[str, Any]:
    confusion = np.array([[round_count(count) or 0 for count in row] for row in evaluation["confusion"]])
    per_class = [
        {
            "label": label,
            "rows": int(has),
            "precision": float(hits / given) if given else None,
            "recall": float(hits / has) if has else None,
            "f1": float(2 * hits / (has + given)) if has + given else None,
        }
        for label, hits, has, given in zip(
            evaluation["classes"], confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0), strict=True
        )
    ]
    rows = round_count(evaluation["rows"])
    return {**evaluation, "rows": rows, "confusion": confusion.tolist(), "per_class": per_class}

import re
from dataclasses import replace
from io import BytesIO
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from django.conf import settings
from django.utils import translation
from openpyxl import load_workbook

from apps.mining.explanation import explain
from apps.mining.fitting import fit
from apps.mining.options import TreeOptions
from apps.mining.rules import Bound, Interval, OneOf, Rule
from apps.mining.table import Table
from apps.mining.trees.features import Feature, FeatureKind
from apps.mining.trees.stored import Node, Split, assemble
from apps.modeling.display.cards import COLOURS
from apps.modeling.display.drawing import draw_tree
from apps.modeling.display.files import plan_file
from apps.modeling.display.rule_list import list_rules
from apps.modeling.display.wording import Wording
from apps.modeling.training.importance import weigh_columns
from apps.students.subjects.names import SubjectNames

WORDING = Wording(SubjectNames(), SubjectNames())
SUBJECTS = ("math", "literature", "physics")
MATH = Feature(FeatureKind.COLUMN, ("math",))
GAP = Feature(FeatureKind.DIFFERENCE, ("math", "literature"))
LEAN = Feature(FeatureKind.RELATIVE, SUBJECTS, "physics")
BEST = Feature(FeatureKind.STRONGEST, SUBJECTS)
ROW = {"math": 8.5, "literature": 6.0, "physics": 9.5}


@pytest.mark.parametrize(
    ("condition", "english", "vietnamese"),
    [
        (Interval(MATH, Bound(7.5, True)), "Math is at least 7.5 (8.5)", "Toán từ 7,5 trở lên (8,5)"),
        (
            Interval(MATH, Bound(5, False), Bound(9, True)),
            "Math is over 5 but at most 9 (8.5)",
            "Toán trên 5 nhưng không quá 9 (8,5)",
        ),
        (
            Interval(MATH, None, Bound(8, False, 1)),
            "Math is under 9 (in full up to 7): 8.5; fits 25%",
            "Toán dưới 9 (tính trọn khi không quá 7): 8,5; khớp 25%",
        ),
        (
            Interval(GAP, Bound(-1, True)),
            "Math is not below Literature by more than 1 point (8.5 against 6)",
            "Toán ≥ Ngữ văn − 1 điểm (8,5 so với 6)",
        ),
        (
            Interval(LEAN, Bound(0.5, True)),
            "Physics exceeds own average by 0.5 points or more (9.5 against 8)",
            "Vật lí ≥ trung bình các môn + 0,5 điểm (9,5 so với 8)",
        ),
        (
            OneOf(BEST, ("math",), negated=True),
            "the strongest subject is not Math (Physics 9.5)",
            "môn mạnh nhất không phải Toán (Vật lí 9,5)",
        ),
        (
            OneOf(BEST, ("math", "literature"), negated=True),
            "the strongest subject is Physics (9.5)",
            "môn mạnh nhất là Vật lí (9,5)",
        ),
    ],
)
def test_a_condition_reads_plainly_with_the_students_own_marks(condition, english, vietnamese):
    rule = Rule(1, (condition,), "math", 1, 1, 1, (1,))
    for language, expected in (("en", english), ("vi", vietnamese)):
        with translation.override(language):
            assert WORDING.reasons(rule, ROW) == [expected]


def test_an_average_or_a_strongest_of_some_subjects_says_of_which():
    def read(condition, *others):
        with translation.override("en"):
            return replace(WORDING, inputs=(*SUBJECTS, *others)).condition(condition)

    assert read(OneOf(BEST, ("math",))) == "the strongest subject is Math"
    assert read(Interval(LEAN, Bound(0, True)), "biology").startswith(
        "Physics is as high as own average or higher, not counting Biology"
    )
    assert (
        read(OneOf(BEST, ("math",)), "biology", "history", "chemistry")
        == "the strongest subject is Math, counting only Math, Literature, Physics"
    )


def test_a_picture_says_once_which_subjects_count(rf):
    tree = assemble(("a", "b"), Node([5, 5], Split.THRESHOLD, LEAN, 0.5, 0, [Node([4, 1]), Node([1, 4])]))
    wording = replace(WORDING, inputs=(*SUBJECTS, "biology"))
    with translation.override("en"):
        assert draw_tree(rf.get("/"), tree, wording).scopes == ["Own average: not counting Biology."]
        assert plan_file({}, tree, wording, "tree", "svg").content().count(b"not counting Biology") == 1


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        (
            FeatureKind.DIFFERENCE,
            "Math exceeds Literature by 0.75 points or more, on levelled marks (8.5 against 6; levelled gap: 3.38)",
        ),
        (FeatureKind.MEAN, "own average does not fit this rule (7.25; levelled: 6.69)"),
    ],
)
def test_standard_deviations_are_told_as_marks(kind, expected):
    """The student stands 1.25 and -1 deviations from the means, on a common scale of 6.5 ± 1.5."""
    feature = Feature(kind, ("math", "literature"), centres=(6, 7), scales=(2, 1))
    with translation.override("en"):
        assert WORDING.reasons(Rule(1, (Interval(feature, Bound(0.5, True)),), "math", 1, 1, 1, (1,)), ROW) == [
            expected
        ]


def test_a_missing_mark_is_said_to_be_missing():
    with translation.override("en"):
        assert [WORDING.own_value(each, {"math": 5.0}) for each in (GAP, LEAN)] == ["no mark", "no mark"]


@pytest.mark.parametrize("seed", range(5))
def test_cards_never_overlap_however_the_tree_is_unfolded(rf, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"a long name " * 6: random.random(150), "b": random.choice(list("wxyz"), 150)})
    tree = fit(Table.from_frame(frame.assign(y=random.integers(3, size=150))), TreeOptions("id3")).tree
    unfolded = [0, *np.flatnonzero(random.random(len(tree)) < 0.85)]
    drawing = draw_tree(rf.get("/", {"open": ".".join(map(str, unfolded))}), tree, Wording())
    for layout in (drawing.wide, drawing.narrow):
        assert len(layout.boxes) > 2
        for one, other in combinations(layout.boxes, 2):
            apart_across = one.x + one.width <= other.x or other.x + other.width <= one.x
            assert apart_across or one.y + one.height <= other.y or other.y + other.height <= one.y


def test_a_student_near_a_soft_limit_lights_both_branches_by_their_share(rf):
    tree = assemble(("a", "b"), Node([5, 5], Split.THRESHOLD, MATH, 7, 1, [Node([4, 1]), Node([1, 4])]))
    drawing = draw_tree(rf.get("/"), tree, WORDING, lit=explain(tree, {"math": 7.5}).node_weights)
    assert [box.card.light for box in drawing.wide.boxes] == [1, 0.25, 0.75]


def test_the_branches_of_a_soft_test_add_up_to_the_answer(rf):
    leaves = [Node([4, 1]), Node([1, 4], probabilities=[0.4, 0.6])]
    tree = assemble(("a", "b"), Node([5, 5], Split.THRESHOLD, MATH, 7, 1, leaves))
    found = explain(tree, {"math": 7.8})
    drawing = draw_tree(rf.get("/"), tree, WORDING, lit=found.node_weights)
    assert [box.card.is_soft for box in drawing.wide.boxes] == [False, True, True]
    assert [[part.share, *part.chances] for part in drawing.blend.parts] == [
        pytest.approx([0.9, 0.6, 0.4]),
        pytest.approx([0.1, 0.2, 0.8]),
    ]
    assert drawing.blend.totals == pytest.approx([0.56, 0.44]) == list(found.probabilities.values())


def test_a_chain_of_tests_on_one_thing_is_one_question_that_is_defined_once(rf):
    best = replace(BEST, centres=(6, 7, 6), scales=(1, 1, 1))
    limits = Node([2, 7], Split.THRESHOLD, MATH, 8, 0, [Node([2, 3]), Node([0, 4])])
    physics = Node([5, 7], Split.THRESHOLD, MATH, 5, 0, [Node([3, 0]), limits])
    others = Node([5, 9], Split.ONE_VALUE, best, 1, 0, [Node([0, 2]), physics])
    tree = assemble(("a", "b"), Node([9, 9], Split.ONE_VALUE, best, 0, 0, [Node([4, 0]), others]))
    wording = replace(WORDING, inputs=(*SUBJECTS, "biology"))
    with translation.override("en"):
        drawing, rules = draw_tree(rf.get("/"), tree, wording), list_rules(rf.get("/"), tree, wording)
    assert [(box.card.depth, box.card.test, box.card.question) for box in drawing.wide.boxes] == [
        (0, "All students", "The strongest subject?"),
        (1, "The strongest subject is Math", ""),
        (1, "The strongest subject is Literature", ""),
        (1, "The strongest subject is Physics", "Math?"),
        (2, "Math is under 5", ""),
        (2, "Math is at least 5 but under 8", ""),
        (2, "Math is at least 8", ""),
    ]
    assert drawing.scopes == ["The strongest subject: on levelled marks, not counting Biology."]
    assert ["the strongest subject is Math"] in [shown.conditions for shown in rules.shown]
    with translation.override("en"):
        book = load_workbook(BytesIO(plan_file({}, tree, wording, "rules", "xlsx").content()))
    assert str([list(sheet.values) for sheet in book]).count("not counting Biology") == 1


def test_the_subject_that_is_left_as_the_strongest_matters_too():
    others = Node([4, 4], Split.ONE_VALUE, BEST, 1, 0, [Node([0, 4]), Node([4, 0])])
    tree = assemble(("a", "b"), Node([8, 4], Split.ONE_VALUE, BEST, 0, 0, [Node([4, 0]), others]))
    assert weigh_columns(tree) == pytest.approx({"math": 1 / 4, "literature": 3 / 8, "physics": 3 / 8})


def test_the_drawings_colours_are_the_pages():
    stylesheet = (settings.ASSETS / "static/ui/base.css").read_text(encoding="utf-8")
    assert tuple(re.findall(r"--series: (#\w+)", stylesheet)) == COLOURS

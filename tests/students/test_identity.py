"""The matcher, on rows and records made by hand."""

import pytest

from apps.students.identity.matching import LEAVE_OUT, NEW, match_students
from apps.students.identity.people import Entrance, Identity, KnownStudent, Mention

IN_9A = {2026: "9A"}
ROSTER = {
    "hung": {"name": "Nguyễn Văn Hùng", "code": "007", "birth_date": "2012-04-09", "gender": "male"},
    "linh1": {"name": "Lê Thị Linh", "code": "L1", "birth_date": "2012-01-20"},
    "linh2": {"name": "Lê Thị Linh", "code": "L2", "birth_date": "2012-02-21"},
    "hoa": {"name": "Vũ Hòa", "merged": (Identity(name="Vũ Hoa Mai", code="OLD"),)},
    "admitted": {"name": "Đỗ Nam", "classes": {}, "entrances": {2026: Entrance("015")}},
    "classless": {"name": "Cao Bắc", "classes": {2026: "9"}},
}


def match(*rows, answers=None):
    """For each row: the student, "new", "out", or the students asked about."""
    roster = [KnownStudent(id=1, ref=ref, **{"classes": IN_9A} | facts) for ref, facts in ROSTER.items()]
    mentions = [Mention(key=str(at), **{"lists": frozenset("a")} | row) for at, row in enumerate(rows)]
    matches = match_students(mentions, roster, answers)
    found = {mention: each.ref if each.id else "new" for mention, each in matches.students.items()}
    found |= {mention: [each.ref for each in asked] for mention, asked in matches.open_doubts.items()}
    return [found.get(mention, "out") for mention in mentions], matches


@pytest.mark.parametrize(
    ("row", "outcome"),
    [
        ({"code": "7"}, "hung"),
        ({"code": "7", "classes": {2026: "9B"}}, ["hung"]),
        ({"code": "7", "name": "Nguyễn Văn Hùng", "classes": {2026: "9B"}}, "hung"),
        ({"name": "Nguyen Van Hung", "classes": IN_9A}, "hung"),
        ({"name": "Nguyễn Văn Hưng", "classes": IN_9A}, ["hung"]),
        ({"name": "Nguyễn Văn Hưng"}, "new"),
        ({"name": "Nguyễn Văn Hùng"}, ["hung"]),
        ({"name": "Nguyễn Văn Hùng", "classes": IN_9A, "gender": "female"}, ["hung"]),
        ({"name": "Nguyễn Văn Hùng", "birth_date": "2012-09-04", "classes": {2027: "10C"}}, ["hung"]),
        ({"name": "Nguyễn Văn Hùng", "birth_date": "2012-05-05", "classes": {2027: "10C"}}, "new"),
        ({"name": "Nguyễn Hùng", "birth_date": "2012-04-09", "classes": IN_9A}, ["hung"]),
        ({"name": "Lê Thị Linh", "classes": IN_9A}, ["linh1", "linh2"]),
        ({"name": "Lê Thị Linh", "code": "L2", "classes": IN_9A}, "linh2"),
        ({"name": "Lê Thị Linh", "code": "L1", "birth_date": "2012-02-21"}, ["linh2", "linh1"]),
        ({"name": "Vũ Hoà", "classes": IN_9A}, "hoa"),
        ({"name": "Vũ Hòa", "code": "007", "classes": IN_9A}, ["hoa", "hung"]),
        ({"name": "Vũ Hoa Mai", "code": "old"}, "hoa"),
        ({"entrances": {2026: Entrance("15")}}, "admitted"),
        ({"name": "Đỗ Nam", "entrances": {2026: Entrance("16")}}, "new"),
        ({"name": "Cao Bắc", "classes": {2026: "9C"}}, ["classless"]),
        ({"name": "Cao Bắc", "classes": {2026: "7C"}}, "new"),
    ],
)
def test_proof_matches_and_any_contradiction_is_a_question(row, outcome):
    assert match(row)[0] == [outcome]


def test_the_bulk_answer_follows_name_and_birth_date_and_never_a_code_alone():
    _, matches = match(
        {"name": "Lê Thị Linh", "code": "L2", "birth_date": "2012-01-20"},
        {"name": "Lê Thị Linh", "code": "L1", "birth_date": "2012-02-21"},
        {"name": "Trần Khác", "code": "007"},
    )
    assert {mention.key: each.ref for mention, each in matches.find_only_fits().items()} == {"0": "linh1", "1": "linh2"}


def test_rows_of_one_list_never_share_a_student():
    row = {"name": "Vũ Hòa", "classes": IN_9A}
    assert match(row, row)[0] == [["hoa"], ["hoa"]]
    assert match(row, row, answers={"0": "hoa", "1": "hoa"})[0] == ["hoa", ["hoa"]]
    assert match(*[row | {"lists": frozenset()}] * 2)[0] == ["hoa", "hoa"]
    assert match({"name": "Trần Khác", "code": "7"}, {"name": "Nguyễn Văn Hùng", "code": "7"})[0] == [[], "hung"]
    new, later = ({"name": "Mai An", "classes": IN_9A, "lists": frozenset(each)} for each in "ab")
    assert match(new, later, later)[0] == ["new", ["row-0"], ["row-0"]]


def test_an_answer_overrules_any_evidence_unless_its_student_is_gone():
    rows = [{"code": "007"}, {"code": "L1"}, {"name": "Ai Đó"}, {"name": "Người Khác"}]
    answers = {"0": NEW, "1": LEAVE_OUT, "2": "hoa", "3": "erased"}
    assert match(*rows, answers=answers)[0] == ["new", "out", "hoa", []]

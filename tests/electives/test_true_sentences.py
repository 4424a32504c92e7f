"""Pages, slips and exports are read back as a parent would read them, and checked against the marks."""

import re
from decimal import ROUND_HALF_UP, Decimal
from io import BytesIO
from random import Random

import openpyxl
import pytest
from django.urls import reverse
from lxml import html

from apps.core.periods import Period
from apps.electives.offer import save_offer
from apps.mining.methods import METHODS
from apps.modeling.display.wording import Reason
from apps.students.classes.groups import Group
from apps.students.models import Student
from apps.students.subjects.names import add_subjects
from tests.modeling.cohorts import add_cohort, mark, place
from tests.modeling.test_true_reasons import SUBJECTS, check
from tests.support.cast import YEAR, give_marks

SEVENTH = Group(YEAR, 7)
N = r"(\d+(?:\.\d+)?)"
PAGES_READ = 6


def draw_marks(random, level, gifts):
    return {key: mark(random.gauss(level + gifts[key], 0.4)) for key in SUBJECTS if random.random() > 0.04}


def add_students(school, random):
    """Last year's grade 7, as pairs of earlier and later marks, and this year's marks by student."""
    add_subjects(school, SUBJECTS, 10)
    earlier, present = add_cohort(school, 300, year=YEAR - 1, grade=7), add_cohort(school, 40, grade=7)
    truth = {
        each: (random.gauss(6.3, 1.1), {key: random.gauss(0, 0.7) for key in SUBJECTS}) for each in earlier + present
    }
    before, after, now = (
        {each: draw_marks(random, *truth[each]) for each in some} for some in (earlier, earlier, present)
    )
    for at in range(6):
        place(earlier[at::6], YEAR, 8, f"8Y{at}")
    for marks, year in ((before, YEAR - 1), (after, YEAR), (now, YEAR)):
        give_marks(marks, Period(year, "1"))
    for student in earlier:
        level, gifts = truth[student]
        student.aptitude = "C" if level > 7 else "A" if gifts["D"] > gifts["B"] else "D"
    Student.objects.bulk_update(earlier, ["aptitude"])
    return [(before[each], after[each]) for each in earlier], now


def average(marks):
    mean = sum(Decimal(str(each)) for each in marks.values()) / len(marks)
    return float(mean.quantize(Decimal("0.1"), ROUND_HALF_UP))


def meets(marks, conditions):
    for condition in filter(None, re.split(", | and ", conditions)):
        name, low, high = re.fullmatch(
            rf"(an average|\w) (?:of {N} )?(?:or more|(?:to )?under {N})", condition
        ).groups()
        own = average(marks) if name == "an average" else marks.get(name)
        if own is None or not float(low or 0) <= own < float(high or 11):
            return False
    return True


def check_why(text, elective, expected, marks, history):
    total, usual, changes = re.search(rf"Expected {N}: the grade's usual {N}(.*?)\. Of", text).groups()
    parts = [float(sign.replace("−", "-") + size) for sign, size in re.findall(rf"([+−]){N} for", changes)]
    assert float(total) == expected == pytest.approx(float(usual) + sum(parts))
    assert set(re.findall(r"for (\w)\b", changes)) <= {elective}
    pattern = rf"Of (?:all )?(\d+) earlier students(?: with (.+?))?, (\d+) went on to {N} or more in (\w)\."
    count, conditions, reached, cut, subject = re.search(pattern, text).groups("")
    alike = [later[subject] for before, later in history if subject in later and before and meets(before, conditions)]
    assert subject == elective and meets(marks, conditions)
    assert (int(count), int(reached)) == (len(alike), sum(each >= float(cut) for each in alike))
    lower = re.search(rf"own marks point lower than that, to about {N}\.", text)
    is_lower = expected < float(cut) and 2 * int(reached) >= int(count)
    assert (lower and float(lower[1])) == (expected if is_lower else None)
    if higher := re.search(rf"own marks point well above that, to about {N}\.", text):
        assert float(higher[1]) == expected >= float(cut) + 1.5


def check_notes(text, advised, chart, marks):
    """Returns how many of the tree's reasons it checked."""
    if lacking := re.search(r"no recent numeric mark in (.+?), so", text):
        assert set(lacking[1].split(", ")) == set(SUBJECTS) - marks.keys()
    else:
        assert marks.keys() == set(SUBJECTS)
    at_risk = re.search(r"risk of a mark under 5 in (.+?)\.", text)
    at_risk = at_risk[1].split(", ") if at_risk else []
    equals = re.search(r"about equally well in (.+?):", text)
    led_to = {*advised, *(equals[1].split(", ") if equals else ())}
    assert {key for key in led_to if chart[key][0] < 5} <= set(at_risk) <= {key for key in led_to if chart[key][1] <= 5}
    if safer := re.search(r"risk is lower in (.+?), where", text):
        assert at_risk and all(key not in advised and chart[key][0] >= 5 for key in safer[1].split(", "))
    if equals:
        assert {key in advised for key in equals[1].split(", ")} == {True, False}
    if most := re.search(r"speak most for (.+?)\.", text):
        assert set(most[1].split(", ")) <= set(advised) - set(equals[1].split(", "))
    if less := re.search(r"speak less for (.+?)\.", text):
        assert not set(less[1].split(", ")) & {*advised, *equals[1].split(", ")}
    if failed := re.search(r"latest mark in (.+?) is not a pass: weigh that before choosing (.+?)\.", text):
        named = dict(re.findall(rf"(\w) \({N}\)", failed[1]))
        assert all(float(shown) == marks[key] < 5 for key, shown in named.items())
        assert set(named) == set(failed[2].split(", ")) - set(at_risk)
    if not (tree := re.search(r"The decision tree points to (\w): (.+?)\.(?: [A-Z]|$)", text)):
        return 0
    assert tree[1] == advised[0]
    reasons = re.split(r"; (?!fits|a tie)", tree[2])
    counted = set(SUBJECTS)
    for reason in reasons:
        # A rule says once which subjects its averages cover.
        if scope := re.search(r", (not counting|counting only) (\w(?:, \w\b)*)", reason):
            named = set(scope[2].split(", "))
            counted = named if scope[1] == "counting only" else set(SUBJECTS) - named
            reason = reason.replace(scope[0], "")
        parts = re.fullmatch(r"(.+\)): (.+)", reason) or re.fullmatch(r"(.+?)(?: \(([^(]+)\))?", reason)
        read = {key: marks.get(key) if key in counted or "average" not in reason else None for key in SUBJECTS}
        check(Reason(*parts.groups("")), read)
    return len(reasons)


def words(element):
    return " ".join(" ".join(element.itertext()).split())


def read_chart(element):
    """(expected, low, high) by elective. The bar and the dot must stand where the figures say."""
    chart = {}
    for row in element.xpath(".//figure[@class='outlooks']//li[b]"):
        expected, low, high = map(float, re.findall(N, f"{row.findtext('b')} {row[-1].text}"))
        bar, dot = row.find("svg")
        drawn = [float(length.rstrip("%")) / 10 for length in (dot.get("cx"), bar.get("x"), bar.get("width"))]
        assert drawn == pytest.approx([expected, low, high - low]) and low <= expected <= high
        chart[row[0].text.strip()] = expected, low, high
    return chart


@pytest.mark.parametrize(("seed", "method"), list(enumerate(METHODS)))
def test_every_sentence_is_true_of_its_student(cast, sign_in, give, train_for, seed, method):
    history, marks_of = add_students(cast.school, Random(seed))
    save_offer(cast.school, cast.principal, 8, list(SUBJECTS), 2)
    assert train_for(SEVENTH, method).can_advise
    give(SEVENTH, 8)
    client, reasons = sign_in(cast.principal), 0
    slips = html.fromstring(client.get(reverse("electives:slips", args=[SEVENTH.key])).text).find_class("slip")
    slip_of = {slip.find_class("lead")[0].text: slip for slip in slips}
    export = client.get(reverse("electives:export", args=[SEVENTH.key])).content
    header, *rows = openpyxl.load_workbook(BytesIO(export)).active.values
    row_of = {row[0]: dict(zip(header, row, strict=True)) for row in rows}

    for at, (student, marks) in enumerate(marks_of.items()):
        slip, row = slip_of[student.full_name], row_of[student.code]
        advised, chart = row["Advised electives"].split(", "), read_chart(slip)
        assert [chip.text for chip in slip.find_class("chips")[0]] == advised
        standings = [student.recommendations.get().outlooks[key].standing for key in chart]
        assert standings == sorted(standings, reverse=True)  # as its caption says, whatever the aptitude
        for key, (expected, low, high) in chart.items():
            assert (row[f"{key}: expected mark"], row[f"{key}: likely range"]) == (expected, f"{low:g}–{high:g}")
        for notes, why in ((row["Notes"] or "", row["Why"]), (words(slip.find_class("advice-answer")[0]), words(slip))):
            reasons += check_notes(notes, advised, chart, marks)
            check_why(why, advised[0], chart[advised[0]][0], marks, history)
        if at < PAGES_READ:
            page = html.fromstring(client.get(reverse("electives:student", args=[student.pk])).text)
            assert read_chart(page) == chart
            check_notes(words(page.get_element_by_id("answer")), advised, chart, marks)
            shown = [each.text for each in page.get_element_by_id("marks")]
            assert dict(zip(shown[::2], map(float, shown[1::2]), strict=True)) == {"Average": average(marks), **marks}
            for details in page.xpath("//details[@class='reasons']"):
                elective = details.findtext("summary/strong")
                check_why(words(details), elective, chart[elective][0], marks, history)
    assert reasons > len(marks_of)

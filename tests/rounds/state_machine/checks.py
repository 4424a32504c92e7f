"""What must hold after every step, read from pages and files as people see them."""

import re
from collections import Counter
from io import BytesIO

from django.urls import reverse
from lxml import html
from openpyxl import load_workbook

from apps.students.models import Enrolment, Student


def text_of(element):
    return " ".join(element.text_content().split())


def read_page(client, url):
    response = client.get(url, follow=True)
    assert response.status_code == 200
    return html.fromstring(response.text)


def read_rows(page, within):
    return [[text_of(cell) for cell in row] for row in page.xpath(f"{within}//tbody/tr")]


def read_sheet(response):
    return list(load_workbook(BytesIO(response.content)).active.values)[1:]


class Checks:
    """Of one round. A place is a student's class and option, by name."""

    def __init__(self, school, round):
        self.school, self.round, self.client = school, round, school.principal
        self.options = {option.pk: option for option in round.options.all()}
        self.entries = {entry.student_id: entry for entry in round.entries.select_related("section")}
        self.pupils = [pupil for pupil in school.pupils if pupil.round_id == round.pk]
        taught = {each.school_class_id: option for option in self.options.values() for each in option.sections.all()}
        self.enrolled = {
            each.student_id: (each.school_class.name, taught[each.school_class_id])
            for each in Enrolment.objects.filter(school_class__in=filter(None, taught), student__left_on=None)
        }
        self.places = {pupil.student.pk: self._place(pupil) for pupil in self.pupils}

    def _place(self, pupil):
        entry = self.entries[pupil.student.pk]
        if self.round.is_published:
            return self.enrolled.get(pupil.student.pk, ("", None))
        return ("", None) if pupil.has_left else (str(entry.section or ""), self.options.get(entry.seat_id))

    def url(self, name):
        return reverse(f"rounds:{name}", args=[self.round.pk])

    def takes_part(self, pupil):
        is_in_a_class = self.round.is_published and pupil.student.pk in self.enrolled
        return is_in_a_class or not (pupil.has_left or self.entries[pupil.student.pk].is_withdrawn)

    def wishes_of(self, pupil):
        return [self.options[pk].name for pk in pupil.wishes]

    def check_tables(self):
        page, taking_part = read_page(self.client, self.url("wishes")), list(filter(self.takes_part, self.pupils))
        rows = {row[0]: row for row in read_rows(page, "//*[@id='results']")}
        assert len(rows) == len(self.pupils) == len(self.entries)
        answered = sum(bool(pupil.wishes) for pupil in taking_part)
        assert text_of(page.find_class("stat")[0]).startswith(f"{answered} / {len(taking_part)}")
        for pupil in self.pupils:
            row, (class_name, seat) = rows[pupil.student.full_name], self.places[pupil.student.pk]
            absence = "Has left the school" if pupil.has_left else "Takes no seat"
            assert row[2] == (" › ".join(self.wishes_of(pupil)) or "No answer yet" if pupil in taking_part else absence)
            assert not self.round.is_published or row[-1] == (f"{class_name} · {seat}" if seat else "–")
            assert pupil.class_by_hand in (None, self.entries[pupil.student.pk].section_id) or self.round.is_published

        held = Counter(seat for _, seat in (self.enrolled | self.places).values())
        page = read_page(self.client, self.url("decisions"))
        for counts in page.find_class("seat-counts"):
            shown = [(text_of(each.find(".//b")), text_of(each.find(".//span"))) for each in counts.findall("div")]
            in_use = [option for option in self.options.values() if option.classes or held[option]]
            assert shown == [(option.name, f"{held[option]} / {option.seats}") for option in in_use]
            assert all(self.round.count_holders()[option.pk] == held[option] for option in in_use)

    def check_files(self):
        exported = {row[1]: row for row in read_sheet(self.client.get(self.url("download_wishes")))}
        assert exported.keys() == {pupil.student.full_name for pupil in filter(self.takes_part, self.pupils)}
        for pupil in filter(self.takes_part, self.pupils):
            row, (class_name, seat) = exported[pupil.student.full_name], self.places[pupil.student.pk]
            assert list(filter(None, row[4:8])) == self.wishes_of(pupil)
            assert not self.round.is_published or row[8:] == (seat and seat.name, class_name or None)
        if self.round.is_published:
            names = dict(Student.objects.values_list("pk", "full_name"))
            wanted = sorted((name, names[pk], seat.name) for pk, (name, seat) in self.enrolled.items())
            form = {"place_class": 1, "place_full_name": 2, "place_option": 3, "in_one_sheet": "on"}
            assert sorted(read_sheet(self.client.post(self.url("export"), form))) == wanted
            printed = [
                (text_of(sheet.find(".//h2")).removeprefix("Class list: "), row[1], text_of(sheet.find("p/b")))
                for sheet in read_page(self.client, self.url("print_lists")).find_class("roll")
                for row in read_rows(sheet, ".")
            ]
            assert sorted(printed) == wanted

    def check_student(self, pupil):
        entry, (class_name, seat) = self.entries[pupil.student.pk], self.places[pupil.student.pk]
        staff = read_page(self.client, entry.get_absolute_url())
        family = read_page(self.school.family, reverse("rounds:family", args=[entry.token]))
        reasons = [text_of(each) for each in staff.xpath("//*[@class='reasons']/li")]
        heading = [
            text_of(each).removesuffix(" Not published")
            for each in staff.xpath("//h2[starts-with(normalize-space(), 'Seat:')]")
        ]
        assert heading == ([" · ".join(filter(None, [f"Seat: {seat}", class_name]))] if seat else [])
        is_told = self.round.is_published or not self.takes_part(pupil)
        assert [text_of(each) for each in family.xpath("//*[@class='reasons']/li")] == (reasons if is_told else [])
        assert [text_of(each) for each in family.find_class("lead")] == (
            [f"{class_name} · {seat}"] if seat and is_told else []
        )
        assert [text_of(each) for each in family.xpath("//*[@id='given']//li/b")] == self.wishes_of(pupil)
        assert reasons or not seat
        for reason in reasons:
            assert self.is_true(reason, pupil, seat and seat.pk), (reason, pupil)

    def is_true(self, reason, pupil, seat):
        entry, request = self.entries[pupil.student.pk], self.entries[pupil.student.pk].changes.first()
        if found := re.fullmatch(r"This is wish (\d)\.", reason):
            return pupil.wishes[int(found[1]) - 1] == seat
        if found := re.fullmatch(r"Wish (\d), (.+?): (.+)", reason):
            option = self.options[pupil.wishes[int(found[1]) - 1]]
            is_higher = seat not in pupil.wishes[: int(found[1])]
            return is_higher and option.name == found[2] and self.is_true_of_run(found[3], pupil, option)
        if found := re.fullmatch(r"It had a free seat at the student's turn, .+ score of (.+)\.", reason):
            return seat == pupil.run_seat and float(found[1]) == pupil.score
        is_from_run = seat == pupil.run_seat and not pupil.was_pinned
        return {
            "The principal decided on this seat.": seat and pupil.is_decided,
            "It is not among the student's wishes.": seat not in pupil.wishes,
            "Seats were given so as to meet the most wishes, without regard to scores.": is_from_run,
            "This seat was given for the wishes as they stood then.": is_from_run and seat in (pupil.run_wishes or ()),
            "The wishes were changed after seats were given out.": pupil.wishes != pupil.run_wishes,
            "No wish could be granted.": not seat and not pupil.run_seat and pupil.wishes,
            "No wishes had been given when seats were given out.": pupil.run_wishes == [],
            "The student has left the school, and holds no seat.": pupil.has_left,
            "The student takes no seat in this round.": not seat and entry.is_withdrawn,
            "The school put the student in this class after the lists were published.": pupil.is_moved
            or pupil.student.round_entries.count() > 1,
            "The principal approved a request for this seat after the lists were published.": pupil.is_approved
            and entry.changes.filter(decision="approved", new_option=seat).exists(),
            "The request for a late admission was refused.": not seat and request and request.decision == "refused",
            "The request for a late admission waits for the principal's decision.": request
            and request.decision == "pending",
        }[reason]

    def is_true_of_run(self, reason, pupil, option):
        if reason.startswith("it was granted at first"):
            return pupil.run_seat == option.pk
        outcome = option.outcomes.get(allocation__is_chosen=True)
        scores = [each.score for each in self.pupils if each.run_seat == option.pk and not each.was_pinned]
        is_full = outcome.filled >= outcome.seats
        if option.pk not in pupil.run_wishes or option.pk == pupil.run_seat:
            return False
        if found := re.fullmatch(r"it filled at a cut-off of (.+), and the student's score was (.+)\.", reason):
            return is_full and float(found[1]) == min(scores) > float(found[2]) == pupil.score
        if found := re.match(r"it filled at the student's own score, ([\d.]+),", reason):
            return is_full and float(found[1]) == min(scores) == pupil.score
        return {
            "it had no class": not outcome.classes,
            "the student did not": pupil.score < 21,
            "all its seats had": is_full and not scores,
            "it was full. Its": is_full and min(scores, default=99) <= pupil.score,
            "it had room, but": not is_full,
        }[" ".join(reason.split()[:4])]

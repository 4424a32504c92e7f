"""A school that does things to a round at random, through its pages, and notes down what should then be true."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from io import BytesIO

from django.urls import reverse
from django.utils import timezone
from lxml import html
from openpyxl import load_workbook

from apps.rounds.models import Change, Entry, Round
from apps.students.editing import move_student
from apps.students.models import Admission, AdmissionList, Enrolment, SchoolClass, Student
from tests.rounds.support import SUBJECTS, confirm_wishes, preview_wishes


@dataclass
class Pupil:
    """A student in one round."""

    student: Student
    score: float
    round_id: int
    wishes: list = field(default_factory=list)  # option ids
    answers: int = 0  # how often wishes were saved
    is_decided: bool = False  # the principal chose the present seat
    is_moved: bool = False  # on the students' pages, after publishing
    is_approved: bool = False
    class_by_hand: int | None = None
    # As they were when the run in use was chosen.
    run_seat: int | None = None
    run_wishes: list | None = None
    was_pinned: bool = False

    @property
    def entry(self):
        return Entry.objects.select_related("round").get(student=self.student, round=self.round_id)

    @property
    def has_left(self):
        return self.student.left_on is not None


class School:
    def __init__(self, random, cast, sign_in, run_jobs):
        self.random, self.cast, self.run_jobs = random, cast, run_jobs
        self.principal, self.family = sign_in(cast.principal), sign_in(None)
        self.admitted = AdmissionList.objects.create(school=cast.school, year=2027)
        self.scores, self.pupils, self.touched, self.open_pages, self.downloads = {}, [], None, [], []
        self.start_round(8)

    @property
    def round(self):
        return Round.objects.latest("pk")

    def url(self, name):
        return reverse(f"rounds:{name}", args=[self.round.pk])

    def press(self, url, form=None):
        page = self.principal.post(url, form or {})
        if page.status_code == 302 and page.url.startswith("/jobs/"):
            self.run_jobs()
            page = self.principal.get(page.url)
        assert page.status_code in (200, 302)
        known, students = (
            {(each.student.pk, each.round_id) for each in self.pupils},
            {each.pk: each for each in self.scores},
        )
        for pk, round_id in sorted(set(Entry.objects.values_list("student", "round")) - known):
            self.pupils.append(Pupil(students[pk], self.scores[students[pk]], round_id))
        return page

    def pick(self, *, of_any_round=False, present=False):
        pupils = [each for each in self.pupils if of_any_round or each.round_id == self.round_id]
        self.touched = self.random.choice([each for each in pupils if not (present and each.has_left)] or pupils)
        return self.touched

    def some_wishes(self, pupil):
        options = [option.pk for option in self.round.options.all() if option.classes or option.pk in pupil.wishes]
        options.sort(key=lambda pk: self.random.gauss(pk, 1))
        return options[: self.random.randint(1, 3)]

    def admit(self):
        number = len(self.scores)
        name, born = (
            f"Vũ Văn {'ABCDEGHKLMNPQRSTVX'[number % 18]}an{'g' * (number // 18)}",
            date(2012, 1, 13 + number % 15),
        )
        student = Student.objects.create(school=self.cast.school, full_name=name, birth_date=born)
        self.scores[student] = self.random.choice([20, 21.5, 23, 24.75])
        Admission.objects.create(
            school=student.school,
            admission_list=self.admitted,
            student=student,
            total=self.scores[student],
            candidate_number=100 + number,
        )

    def start_round(self, count=4):
        for _ in range(count):
            self.admit()
        form = {"group": "admitted-2027-10", "kind": "classes", "years_ahead": 0, "name": f"Đợt {len(self.pupils)}"}
        self.press(reverse("rounds:new"), form)
        self.round_id = self.round.pk
        if self.round.options.exists():
            self.save_option(self.round.options.last(), classes=self.round.options.last().classes + 2)
        for name, subjects in ({} if self.round.options.exists() else SUBJECTS).items():
            sizes = {"classes": 1 + (name == "TH3"), "least_size": 1, "greatest_size": 3}
            self.press(self.url("add_option"), {"name": name, "subjects": subjects, **sizes})
        self.classes = dict(self.round.options.values_list("pk", "classes"))
        self.open_pages, self.downloads = [], []
        self.press(self.url("open"))
        for pupil in self.pupils[-count:-1]:
            self.send_wishes(self.family, reverse("rounds:family", args=[pupil.entry.token]), pupil, [], is_open=True)

    # Wishes

    def open_page(self):
        """It is sent by a later step, or by none."""
        pupil = self.pick(present=True)
        client, url = self.random.choice(
            [
                (self.family, reverse("rounds:family", args=[pupil.entry.token])),
                (self.principal, reverse("rounds:type_wishes", args=[pupil.entry.pk])),
            ]
        )
        for seen in html.fromstring(client.get(url, follow=True).text).xpath(
            "//form[.//*[@name='wish_1']]//*[@name='seen']"
        ):
            self.open_pages += [(client, url, pupil, seen.value.split())] * self.random.randint(1, 2)

    def send_page(self):
        if not self.open_pages:
            self.open_page()
        if self.open_pages:
            client, url, pupil, seen = self.open_pages.pop(0)
            is_open = self.round.state == "wishes" or client is self.principal
            self.send_wishes(client, url, pupil, seen, is_open=is_open and self.takes_part(pupil))

    def takes_part(self, pupil):
        return not (pupil.has_left or pupil.entry.is_withdrawn)

    def send_wishes(self, client, url, pupil, seen, *, is_open):
        wishes, self.touched = self.some_wishes(pupil), pupil
        client.post(url, {"seen": " ".join(seen)} | {f"wish_{rank}": pk for rank, pk in enumerate(wishes, start=1)})
        if is_open and pupil.wishes in (list(map(int, seen)), wishes):
            pupil.wishes, pupil.answers = wishes, pupil.answers + 1

    def import_form(self):
        pupil, names = self.pick(present=True), dict(self.round.options.values_list("pk", "name"))
        wishes, is_old = self.some_wishes(pupil), pupil.answers and self.random.random() < 0.4
        if not is_old:  # A form's time has only whole seconds.
            self.round.entries.filter(student=pupil.student).exclude(wished_at=None).update(
                wished_at=timezone.now() - timedelta(minutes=1)
            )
        at = timezone.localtime() - timedelta(days=bool(is_old))
        cells = [f"{at:%Y-%m-%d %H:%M:%S}", pupil.student.full_name, *(names[pk] for pk in wishes)]
        self.upload("Dấu thời gian,Họ và tên,1. Nguyện vọng 1,Nguyện vọng thứ hai,NV3\n" + ",".join(cells))
        if not is_old and self.takes_part(pupil):
            pupil.wishes, pupil.answers = wishes, pupil.answers + 1

    def download_list(self):
        state = {each.student.pk: (each.answers, each.wishes) for each in self.pupils}
        self.downloads.append((self.principal.get(self.url("download_wishes")).content, state))

    def import_list(self):
        if not self.downloads:
            self.download_list()
        (content, state), pupil, file = self.downloads.pop(0), self.pick(present=True), BytesIO()
        book, names = load_workbook(BytesIO(content)), dict(self.round.options.values_list("pk", "name"))
        wishes = self.some_wishes(pupil)
        rows = [row for row in book.active.iter_rows() if row[1].value == pupil.student.full_name]
        for row in rows:
            for cell, wish in zip(row[4:8], [*wishes, None, None, None], strict=False):
                cell.value = names.get(wish)
        book.save(file)
        self.upload(file.getvalue())
        if rows and state[pupil.student.pk][0] == pupil.answers and wishes != pupil.wishes and self.takes_part(pupil):
            pupil.wishes, pupil.answers = wishes, pupil.answers + 1

    def upload(self, content):
        confirm_wishes(self.principal, self.run_jobs, preview_wishes(self.principal, self.round, content))

    # The offer and the seats

    def save_option(self, option, **changes):
        form = {name: getattr(option, name) for name in ("name", "subjects", "classes", "least_size", "greatest_size")}
        return self.press(reverse("rounds:option", args=[option.pk]), form | changes).status_code == 302

    def edit_offer(self):
        option = self.random.choice(self.round.options.all())
        changes = self.random.choice(
            [
                {"classes": self.random.randint(1, 3)},
                {"name": f"Tổ {option.pk}{self.random.choice('abc')}"},
                {"entry_subject": "*", "entry_minimum": 21},
            ]
        )
        if self.save_option(option, **changes):
            self.classes[option.pk] = changes.get("classes", option.classes)

    def run(self):
        self.press(self.url("seats"), {"method": self.random.choice(["priority", "priority", "best"])})

    def use_run(self):
        if self.random.random() < 0.7:
            self.run()
        runs = list(self.round.allocations.filter(is_chosen=False))
        run = runs and self.random.choice(runs[-2:])
        if run and self.press(reverse("rounds:choose", args=[run.pk])).status_code == 302:
            for pupil in self.pupils:
                if (entry := pupil.entry).round_id == run.round_id:
                    pupil.run_seat, pupil.run_wishes, pupil.class_by_hand = entry.seat_id, pupil.wishes, None
                    pupil.was_pinned = pupil.is_decided = entry.is_pinned

    def decide(self):
        pupil, form = self.pick(), {"option": self.random.choice(self.round.options.all()).pk}
        form |= {
            name: "on"
            for name, chance in [("pin", 0.2), ("may_overfill", 0.4), ("is_withdrawn", 0.1)]
            if self.random.random() < chance
        }
        before = pupil.entry.seat_id
        self.press(reverse("rounds:decide", args=[pupil.entry.pk]), form)
        if pupil.entry.seat_id != before:
            pupil.is_decided, pupil.class_by_hand = True, None

    def accept_all(self):
        page = self.principal.get(self.url("decisions"))
        if page.status_code == 200:
            for pupil in self.pupils:
                pupil.is_decided |= pupil.entry.seat_id is None
            self.press(self.url("accept_all"), {"shown": page.context["shown"]})

    def split(self):
        self.accept_all()
        self.press(self.url("split"))

    def move_to_class(self):
        pupil = self.pick(present=True)
        entry = pupil.entry
        for section in (
            entry.seat.sections.exclude(pk=entry.section_id)[:1] if entry.section_id and not pupil.has_left else ()
        ):
            self.press(reverse("rounds:move_to_class", args=[entry.pk, section.pk]))
            pupil.class_by_hand = section.pk

    def publish(self):
        self.split()
        names = {f"name_{each.pk}": each.name for option in self.round.options.all() for each in option.sections.all()}
        self.press(self.url("classes"), names | {"publish": ""})

    def repair(self):
        """What a principal does when the round is stuck."""
        for option in self.round.options.all():
            self.save_option(option, classes=option.classes + 1)
            self.classes[option.pk] += 1
        self.press(self.url("update_students"))

    # Students

    def leave_or_return(self):
        pupil = self.pick(of_any_round=True)
        pupil.student.left_on, pupil.class_by_hand = None if pupil.has_left else date(2027, 8, 1), None
        Student.objects.filter(pk=pupil.student.pk).update(left_on=pupil.student.left_on)

    def ask_for_change(self):
        pupil = self.pick(of_any_round=True)
        entry = pupil.entry
        form = {"option": self.random.choice(entry.round.options.all()).pk, "request": "Xin"}
        if pupil.has_left and self.random.random() < 0.7:
            form |= {"full_name": pupil.student.full_name, "birth_date": pupil.student.birth_date}
            self.press(reverse("rounds:late_admission", args=[entry.round_id]), form)
        else:
            self.press(reverse("rounds:ask_for_change", args=[entry.pk]), form)

    def answer_request(self):
        for change in Change.objects.filter(decision="pending")[:1]:
            pupil = self.touched = next(each for each in self.pupils if each.entry == change.entry)
            verdict = self.random.choice(["approve", "approve", "refuse"])
            self.press(change.get_absolute_url(), {verdict: "", "reason": "Đã xét", "may_overfill": "on"})
            if Change.objects.get(pk=change.pk).decision == "approved":
                assert not (pupil.has_left and change.old_option_id)
                pupil.student.left_on, pupil.is_approved = None, True

    def move_on_the_students_pages(self):
        pupil = self.pick(present=True)
        if Enrolment.objects.filter(student=pupil.student).exists():
            classes = SchoolClass.objects.filter(sections__option__round=self.round).order_by("pk")
            move_student(pupil.student, self.random.choice(classes), self.cast.principal)
            for each in self.pupils:
                each.is_moved |= each.student == pupil.student

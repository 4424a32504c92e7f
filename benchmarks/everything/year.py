"""A school's year, through the pages: from uploading marks to published classes, and on to the next year."""

from collections.abc import Callable
from random import Random

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F
from django.urls import reverse

from apps.core.periods import year_label
from apps.demo.advice import TAUGHT_ELECTIVES
from apps.demo.pupils import APTITUDES
from apps.electives.offer import save_offer
from apps.rounds.models import Entry, Round, Wish
from apps.rounds.publishing.workbooks import wish_table
from apps.rounds.roster import Roster
from apps.rounds.wishes.answers import Answer, save_wishes
from apps.schools.models import Role, School, User
from apps.students.classes.groups import Group
from apps.students.models import AdmissionList, Enrolment, Student
from apps.ui.downloads import Table, write_workbook
from benchmarks.everything.stopwatch import Stopwatch
from benchmarks.everything.user import TimedUser, bare_workbook


class Year:
    def __init__(self, school: School, stopwatch: Stopwatch) -> None:
        self.school, self.random = school, Random(school.name)
        self.head = User.objects.get(school=school, role=Role.PRINCIPAL)
        self.principal = TimedUser(self.head, stopwatch)
        self.teacher = TimedUser(User.objects.filter(school=school, role=Role.TEACHER).earliest("pk"), stopwatch)
        self.department = TimedUser(User.objects.filter(role=Role.DEPARTMENT).latest("pk"), stopwatch)
        self.public = TimedUser(None, stopwatch)
        self.users = [self.principal, self.teacher, self.department, self.public]
        self.ninth = Group(school.year, 9)
        self.enrolled = Enrolment.objects.filter(school=school, year=school.year).order_by("pk")
        self.files = self._invent_files()

    @property
    def chapters(self) -> list[Callable[[], None]]:
        return [
            self.import_marks,
            self.train_and_advise,
            self.study_a_table,
            self.warn_early,
            self.collect_wishes,
            self.send_exam_list,
            self.compare_schools,
            self.open_every_page,
            self.fill_classes,
            self.keep_records,
        ]

    def import_marks(self) -> None:
        self.teacher.open("/imports/").submit(files=self._file("class.xlsx")).submit("confirm/")
        user = self.principal.open("/imports/").submit(files=self._file("school.xlsx"))
        preview = user.path
        user.explore(preview, within=preview)
        user.open(preview).submit("confirm/").submit("undo/")

    def train_and_advise(self) -> None:
        save_offer(self.school, self.head, 10, TAUGHT_ELECTIVES, 4)
        user, group = self.principal, self.ninth.key
        user.open("/models/aptitudes/").submit()
        # The founding method does not prune, and so makes the largest pages.
        user.open(f"/models/train/?advised={group}").submit(method="founding")
        user.explore(user.path, within=user.path)
        user.open(f"/models/train/?advised={group}").submit(method="auto")
        if user.forms("use/"):
            user.submit("use/")
        user.open("/advice/new/").submit(group=group, grade="10")
        user.open(f"/advice/students/{self.enrolled[0].student_id}/").submit(action="accept")
        user.open(f"/advice/groups/{group}/").submit("accept/")
        user.open(f"/advice/try/?group={group}").submit()

    def study_a_table(self) -> None:
        user = self.principal.open("/studies/").submit(files=self._file("table.xlsx"))
        if user.forms("confirm/"):
            user.submit("confirm/")
        user.submit()
        study = user.path
        user.post(f"{study}nodes/0/", [])
        user.open(f"{study}new-cases/").submit(files=self._file("table.xlsx"))

    def warn_early(self) -> None:
        asked = {"group": self.ninth.key, "later": "0:2:average", "subject": "math", "earlier": "0:1:average"}
        self.principal.open("/studies/warnings/new/").submit(**asked, pass_mark="6.5").submit("share/")

    def collect_wishes(self) -> None:
        user = self.principal.open("/rounds/new/").submit().submit("add-usual/")
        round = Round.objects.get(school=self.school)
        user.open(f"/rounds/{round.pk}/offer/rule/").submit().submit("open/")
        round.options.update(classes=F("classes") + 1, least_size=1)
        options = list(round.options.values_list("pk", flat=True))
        answers = [
            # The earlier options are more wanted, so that some students miss their wishes.
            Answer(entry, sorted(options, key=lambda pk: self.random.gauss(pk, 2))[: self.random.randint(1, 3)])
            for entry in round.entries.values_list("pk", flat=True)
        ]
        save_wishes(round, answers, Entry.Source.STAFF, self.head)
        user.open(f"/rounds/{round.pk}/wishes/download/")
        table = wish_table(Roster(round))
        filled = Table(table.title, table.header[:-1], [row[:-1] for row in table.rows])
        Wish.objects.all().delete()
        round.entries.update(wished_at=None)
        wishes = SimpleUploadedFile("wishes.xlsx", write_workbook([filled]))
        user.open(f"/rounds/{round.pk}/wishes/import/").submit(files=wishes).submit("confirm/")
        self.teacher.open(f"/rounds/students/{self.enrolled[0].student_id}/").submit("wishes/")
        family = self.public.open(reverse("rounds:family", args=[round.entries.earliest("pk").token]))
        family.post(family.path, family.page.get_element_by_id("wishes").form_values())

    def send_exam_list(self) -> None:
        self.department.open("/compare/data/exams/").submit(files=self._file("exam.xlsx"))
        self.department.submit("/imports/", confirm="yes", is_sent="on")

    def compare_schools(self) -> None:
        if School.objects.count() == 1:
            return
        self.department.open("/compare/models/pool/").submit(group=Group(0, 9).key).submit("offer/", offer="")
        self.department.open("/compare/models/").submit("test/")

    def open_every_page(self) -> None:
        for user in self.users:
            user.explore()
        self.principal.open("/students/?q=nguyen an")

    def fill_classes(self) -> None:
        user, home = self.principal, Round.objects.get(school=self.school).get_absolute_url()
        user.open(f"{home}wishes/").submit("close/")
        user.open(f"{home}seats/").submit(method="best", chooses_classes="on")
        user.open(f"{home}seats/").submit(method="best").submit("what-if/")
        user.open(f"{home}seats/").submit(method="priority").submit("choose/")
        user.explore(home, within="/rounds/")
        if user.open(f"{home}decisions/").forms("accept/"):
            user.submit("accept/")
        user.submit("split/")
        user.open(f"/rounds/students/{self.enrolled[0].student_id}/").submit("seat/")
        user.open(f"{home}classes/").submit(publish="")
        user.open(f"{home}lists/export/").submit()
        user.explore(home, within="/rounds/")

    def keep_records(self) -> None:
        user, student = self.principal, Student.objects.get(pk=self.enrolled[1].student_id)
        user.open(f"/students/{student.pk}/edit/").submit()
        user.open(f"/students/{student.pk}/privacy/").submit(consent="given").submit("export/")
        user.open(f"/students/{student.pk}/erase/").submit(name=student.full_name)
        user.open("/privacy/consent/").submit(rest="")
        teaching = SimpleUploadedFile("teaching.xlsx", user.open("/school/teaching/export/").content)
        user.open("/imports/assignments/").submit(files=teaching)
        user.open(f"/students/admitted/{AdmissionList.objects.get(school=self.school).pk}/codes/").submit()
        user.open("/school/").submit("lock/", lock="1")
        user.open("/school/new-year/").submit(step="preview").submit(step="start")

    def _file(self, name: str) -> SimpleUploadedFile:
        return SimpleUploadedFile(name, self.files[name])

    def _invent_files(self) -> dict[str, bytes]:
        people = self.enrolled.values_list("student__code", "student__full_name", "school_class__name")
        rows = [[*person, *(self.random.randint(20, 100) / 10 for _ in APTITUDES)] for person in people]
        subjects = ["Toán", "Ngữ văn", "Ngoại ngữ", "Công nghệ", "Tin học"]
        title = [f"Bảng điểm tổng kết học kỳ 2 năm học {year_label(self.school.year)}"]
        header = ["Mã học sinh", "Họ và tên", "Lớp", *subjects]
        cases = [[*row[3:], "yes" if self.random.gauss(row[3] + row[4], 2) > 12 else "no"] for row in rows]
        return {
            "class.xlsx": bare_workbook([title, header, *(row for row in rows if row[2] == "9A1")]),
            "school.xlsx": bare_workbook([title, header, *rows]),
            "exam.xlsx": bare_workbook([title, ["Trường", *header], *([self.school.name, *row] for row in rows)]),
            "table.xlsx": bare_workbook([[*subjects, "passed"], *cases]),
        }

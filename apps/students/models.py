from functools import cached_property
from typing import Any

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from apps.core.periods import LONGEST_EXAM_NAME, Kind, Period, Term, year_label
from apps.core.vietnamese import fold, name_order, tidy
from apps.db.documents import DocumentField
from apps.schools.models import SchoolRecord, User
from apps.students.classes.names import is_whole_grade
from apps.students.subjects.catalogue import SUBJECTS
from apps.ui.forms import choices_of
from apps.ui.pages import address, say


class Subject(SchoolRecord):
    key = models.CharField(max_length=80)
    # Blank for a national subject, whose name is translated.
    name = models.CharField(_("Subject's name"), max_length=100, blank=True)
    top_mark = models.FloatField(_("Highest mark"))

    class Meta:
        constraints = [models.UniqueConstraint(fields=["school", "key"], name="subject_once")]

    def __str__(self) -> str:
        return self.name or say(SUBJECTS[self.key])


class SchoolClass(SchoolRecord):
    year = models.PositiveSmallIntegerField()
    grade = models.PositiveSmallIntegerField(_("Grade"))
    name = models.CharField(_("Class"), max_length=50)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["school", "year", "name"], name="class_once")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_whole_grade(self) -> bool:
        return is_whole_grade(self.name)


class Student(SchoolRecord):
    class Gender(models.TextChoices):
        FEMALE = "female", _("Female")
        MALE = "male", _("Male")

    class Consent(models.TextChoices):
        UNKNOWN = "unknown", _("Not recorded")
        GIVEN = "given", _("Given")
        WITHDRAWN = "withdrawn", _("Withdrawn")

    code = models.CharField(_("Student code"), max_length=50, blank=True)
    # A keyed hash of the national ID, kept only where a file has no other code.
    id_hash = models.CharField(_("Fingerprint of the national ID"), max_length=64, blank=True)
    full_name = models.CharField(_("Full name"), max_length=150)
    search_name = models.TextField(editable=False)
    name_order = models.TextField(editable=False)
    birth_date = models.DateField(_("Date of birth"), null=True, blank=True)
    gender = models.CharField(_("Gender"), max_length=10, choices=Gender, blank=True)
    # A subject's key, or the label as it was written.
    aptitude = models.CharField(_("Aptitude"), max_length=100, blank=True)
    consent = models.CharField(_("Family's consent"), max_length=10, choices=Consent, default=Consent.UNKNOWN)
    left_on = models.DateField(_("Left on"), null=True, blank=True)
    # Rises whenever one of their report cards is written or removed, so what was computed from them can tell it is old.
    cards_version = models.PositiveIntegerField(default=0, db_default=0, editable=False)

    class Meta:
        verbose_name = _("Personal details")
        ordering = ["name_order", "id"]
        constraints = [
            models.UniqueConstraint(fields=["school", "code"], condition=~Q(code=""), name="student_code_once")
        ]
        indexes = [
            models.Index(fields=["school", "name_order", "id"], name="student_order"),
            models.Index(fields=["school", "search_name", "birth_date", "code"], name="student_namesakes"),
        ]

    def __str__(self) -> str:
        return self.full_name

    def save(self, **options: Any) -> None:
        self.set_name(self.full_name)
        if not self._state.adding:  # Never put back a version that has risen since this row was read.
            fields = [field.name for field in self._meta.concrete_fields if field.name not in ("id", "cards_version")]
            options.setdefault("update_fields", fields)
        super().save(**options)

    def get_absolute_url(self) -> str:
        return address("students:student", self.pk)

    @cached_property
    def admission_years(self) -> set[int]:
        """By which `Period.label` knows their entrance exam."""
        return set(self.admissions.values_list("admission_list__year", flat=True))

    def set_name(self, full_name: str) -> None:
        """Set the name with its forms for searching and sorting. Call it before a bulk write."""
        self.full_name = tidy(full_name)
        self.search_name = fold(self.full_name)
        self.name_order = name_order(self.full_name)


class FormerIdentity(SchoolRecord):
    """What a record that was merged into the student went by, so that a file which still uses it finds them."""

    student = models.ForeignKey(Student, models.CASCADE, related_name="former_identities")
    full_name = models.CharField(_("Full name"), max_length=150)
    code = models.CharField(_("Student code"), max_length=50, blank=True)
    id_hash = models.CharField(_("Fingerprint of the national ID"), max_length=64, blank=True)

    class Meta:
        verbose_name = _("Former name or code")


class Enrolment(SchoolRecord):
    """A student's class in one school year."""

    student = models.ForeignKey(Student, models.CASCADE, related_name="enrolments", db_index=False)
    school_class = models.ForeignKey(SchoolClass, models.CASCADE, related_name="enrolments", verbose_name=_("Class"))
    # The class's year, repeated so that a student can have only one class in it.
    year = models.PositiveSmallIntegerField(_("School year"))

    class Meta:
        verbose_name = _("Class")
        constraints = [models.UniqueConstraint(fields=["student", "year"], name="one_class_a_year")]

    def __str__(self) -> str:
        return f"{self.school_class} · {year_label(self.year)}"


class AdmissionList(SchoolRecord):
    """Students who will enter `grade` in `year`, and have no class yet."""

    year = models.PositiveSmallIntegerField()
    grade = models.PositiveSmallIntegerField(default=10)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["school", "year", "grade"], name="admission_list_once")]

    def __str__(self) -> str:
        return _("Admitted to grade %(grade)s") % {"grade": self.grade} + f" · {year_label(self.year)}"


class Admission(SchoolRecord):
    """A student's row in an admission list."""

    admission_list = models.ForeignKey(
        AdmissionList, models.CASCADE, related_name="admissions", verbose_name=_("Admission list")
    )
    student = models.ForeignKey(Student, models.CASCADE, related_name="admissions", db_index=False)
    candidate_number = models.CharField(_("Candidate number"), max_length=50, blank=True)
    former_school = models.CharField(_("Former school"), max_length=200, blank=True)
    total = models.FloatField(_("Entrance score"), null=True, blank=True)

    class Meta:
        verbose_name = _("Admission list")
        constraints = [models.UniqueConstraint(fields=["student", "admission_list"], name="admitted_once")]


class Assignment(SchoolRecord):
    """A teacher's subject in a class or, with no subject, their homeroom."""

    teacher = models.ForeignKey(User, models.CASCADE, related_name="assignments")
    school_class = models.ForeignKey(SchoolClass, models.CASCADE, related_name="assignments")
    subject = models.CharField(max_length=80, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["teacher", "school_class", "subject"], name="assigned_once")]


class LockedTerm(SchoolRecord):
    year = models.PositiveSmallIntegerField()
    term = models.CharField(max_length=4, choices=choices_of(Term))

    class Meta:
        constraints = [models.UniqueConstraint(fields=["school", "year", "term"], name="locked_once")]


class Revision(SchoolRecord):
    """One act of writing marks: an import, or an edit by hand."""

    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    at = models.DateTimeField(auto_now_add=True)
    # The uploaded files' names; blank for an edit by hand.
    origin = models.CharField(max_length=255, blank=True)


class PeriodRecord(SchoolRecord):
    """A row that belongs to one `Period`."""

    year = models.PositiveSmallIntegerField()
    term = models.CharField(max_length=4, choices=choices_of(Term))
    kind = models.CharField(max_length=10, choices=choices_of(Kind))
    exam = models.CharField(max_length=LONGEST_EXAM_NAME, blank=True, default="", db_default="")

    class Meta:
        abstract = True

    @property
    def period(self) -> Period:
        return Period(self.year, self.term, self.kind, self.exam)


class ReportCard(PeriodRecord):
    """One student's marks in one period. Only `apps.students.marks.cards` writes these."""

    # Deleting a student must not bypass the histograms: remove their marks first.
    student = models.ForeignKey(Student, models.PROTECT, related_name="cards", db_index=False)
    grade = models.PositiveSmallIntegerField()  # 0 where the student had no class that year
    marks = DocumentField(dict[str, Any])  # {subject key: 7.5 | "pass" | "exempt" | "G" ...}
    sources = DocumentField(dict[str, int])  # {subject key: id of the revision that last set or removed the mark}

    class Meta:
        constraints = [models.UniqueConstraint(fields=["student", "year", "term", "kind", "exam"], name="card_once")]


class CardChange(PeriodRecord):
    """What a revision replaced on one card."""

    revision = models.ForeignKey(Revision, models.CASCADE, related_name="changes")
    student = models.ForeignKey(Student, models.CASCADE, related_name="card_changes")
    before = models.JSONField()  # {subject key: [mark or null, source or null]}


class MarkHistogram(PeriodRecord):
    """How many students have each mark. Histograms add up exactly, so comparisons never read report cards."""

    grade = models.PositiveSmallIntegerField()
    subject = models.CharField(max_length=80)
    counts = models.JSONField()  # {"7.5": 12, "exempt": 1}
    # Sums over `counts`, so that most comparisons need not parse it.
    entries = models.PositiveIntegerField()  # marks of any sort, "pass" and "exempt" too
    numbers = models.PositiveIntegerField()  # numeric marks
    total = models.FloatField()
    squares = models.FloatField()
    bands = models.JSONField()  # students in each official band, if the subject's scale is of 10

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["year", "term", "kind", "exam", "grade", "subject", "school"], name="histogram_once"
            )
        ]
        # Lets comparisons find a year's fullest upload of each subject from the index alone.
        indexes = [models.Index(fields=["year", "grade", "subject", "school", "entries"], name="histogram_entries")]

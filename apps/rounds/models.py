import secrets
from collections import Counter
from datetime import date, timedelta
from typing import Any, NamedTuple

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core.marks import show_mark
from apps.core.messages import Message
from apps.core.periods import Period, year_label
from apps.db.documents import DocumentField
from apps.modeling.outlooks.forecasts import ElectiveOutlook
from apps.rounds.seating.solvers.cut_offs import Refusal
from apps.schools.models import SchoolRecord, User
from apps.students.classes.groups import Group
from apps.students.models import Enrolment, SchoolClass, Student

LINK_LIFE_AFTER_PUBLISHING = timedelta(days=30)
LINK_LIFE_UNPUBLISHED = timedelta(days=365)


class Round(SchoolRecord):
    """One grade or admission list choosing among options, from the offer to the published classes."""

    class Kind(models.TextChoices):
        CLASSES = "classes", _("A combination of electives")
        GROUPS = "groups", _("A single elective")

    class State(models.TextChoices):
        OFFER = "offer", _("Preparing the offer")
        WISHES = "wishes", _("Taking wishes")
        SEATS = "seats", _("Giving out seats")
        PUBLISHED = "published", _("Published")

    class Score(models.TextChoices):
        ENTRANCE = "entrance", _("Entrance score")
        MARKS = "marks", _("Average of marks")
        LOT = "lot", _("No score: draw lots")

    name = models.CharField(_("Round's name"), max_length=150)
    kind = models.CharField(max_length=10, choices=Kind)
    state = models.CharField(max_length=10, choices=State, default=State.OFFER)
    # When, and in which grade, the chosen subjects are taught.
    year = models.PositiveSmallIntegerField()
    grade = models.PositiveSmallIntegerField()
    # Who chooses: that year's admission list or grade, or the grade below it a year earlier.
    is_for_admitted = models.BooleanField(default=False)
    years_ahead = models.PositiveSmallIntegerField(default=0)

    # The rule of priority. It is fixed when wishes open.
    most_wishes = models.PositiveSmallIntegerField(default=4)
    score = models.CharField(max_length=10, choices=Score, default=Score.LOT)
    period_key = models.CharField(max_length=80, blank=True)
    # Empty for those in which most students have a mark, which are written here once wishes open.
    score_subjects = DocumentField(list[str], default=list)
    tie_subjects = DocumentField(list[str], default=list)

    closes_on = models.DateField(null=True, blank=True)
    opened_at = models.DateTimeField(null=True)
    published_at = models.DateTimeField(null=True)
    export_columns = DocumentField(list[tuple[str, str]], default=list)  # keys and headings, as last downloaded

    class Meta:
        ordering = ["-year", "-id"]
        constraints = [models.UniqueConstraint(fields=["school", "year", "name"], name="round_name_once")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("rounds:round", args=[self.pk])

    def active_entries(self) -> models.QuerySet["Entry"]:
        entries = self.entries.filter(is_withdrawn=False).exclude(student__left_on__lt=self.year_ends_on)
        return entries.exclude(student__in=self.repeaters())

    def repeaters(self) -> models.QuerySet[Enrolment, Any]:
        """The students who chose a year ahead, and were then kept in their grade."""
        kept = {"school": self.school_id, "year": self.year, "school_class__grade": self.group.grade}
        return (Enrolment.objects.filter(**kept) if self.years_ahead else Enrolment.objects.none()).values("student")

    def class_enrolments(self) -> models.QuerySet[Enrolment]:
        """Of whoever is now in one of the school's classes that this round made or goes on filling."""
        enrolments = Enrolment.objects.filter(school_class__sections__option__round=self)
        return enrolments.exclude(student__left_on__lt=self.year_ends_on)

    def count_holders(self, but: int = 0) -> Counter[int | None]:
        """Students by the id of their seat's option, `but` for one student. None counts those who need a seat."""
        entries, enrolments = self.active_entries(), self.class_enrolments()
        if self.follows_classes:
            entries = entries.exclude(student__in=enrolments.values("student"))
        else:
            enrolments = enrolments.exclude(student__in=entries.values("student"))
        own = entries.exclude(student=but).values_list("seat")
        others = enrolments.exclude(student=but).values_list("school_class__sections__option")
        return sum((Counter(dict(rows.annotate(models.Count("pk")))) for rows in (own, others)), Counter())

    def other_intakes(self) -> models.QuerySet["Round"]:
        """The other published rounds that formed this grade's classes for the same year."""
        alike = {"school": self.school_id, "year": self.year, "grade": self.grade, "kind": self.Kind.CLASSES}
        others = Round.objects.filter(state=self.State.PUBLISHED, **alike).exclude(pk=self.pk)
        return others if self.forms_classes else others.none()

    @property
    def year_ends_on(self) -> date:
        """Whoever leaves the school before this day frees their seat. Those who finish the year stay in its lists."""
        return date(self.year + 1, 5, 1)

    @property
    def group(self) -> Group:
        return Group(self.year - self.years_ahead, self.grade - self.years_ahead, None, self.is_for_admitted)

    @property
    def period(self) -> Period | None:
        return Period.from_key(self.period_key) if self.period_key else None

    def name_period(self, period: Period) -> str:
        return period.label([self.year] if self.is_for_admitted else [])

    @property
    def year_label(self) -> str:
        return year_label(self.year)

    @property
    def forms_classes(self) -> bool:
        return self.kind == self.Kind.CLASSES

    @property
    def is_by_lot(self) -> bool:
        return self.score == self.Score.LOT

    @property
    def is_published(self) -> bool:
        return self.state == self.State.PUBLISHED

    @property
    def has_enrolled(self) -> bool:
        """From then on the school's own classes say who is in which, so that a move made there shows here too."""
        return self.is_published and self.forms_classes

    @property
    def follows_classes(self) -> bool:
        """While the year lasts, a student's seat is the option of the class that they are in."""
        return self.has_enrolled and self.year >= self.school.year

    @property
    def takes_family_wishes(self) -> bool:
        return self.state == self.State.WISHES and timezone.localdate() <= (self.closes_on or date.max)

    @property
    def links_end_on(self) -> date | None:
        if self.published_at:
            return timezone.localdate(self.published_at + LINK_LIFE_AFTER_PUBLISHING)
        return timezone.localdate(self.opened_at + LINK_LIFE_UNPUBLISHED) if self.opened_at else None

    @property
    def has_live_links(self) -> bool:
        return timezone.localdate() <= (self.links_end_on or date.min)


class Option(SchoolRecord):
    """A combination of electives, or a single one."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="options")
    name = models.CharField(_("Option's name"), max_length=60)
    subjects = DocumentField(list[str])
    clusters = DocumentField(list[str], default=list)
    # The entry rule: at least this mark in the subject or, with no subject, this priority score.
    entry_subject = models.CharField(max_length=80, blank=True)
    entry_minimum = models.FloatField(null=True, blank=True)
    classes = models.PositiveSmallIntegerField(_("Number of classes"))  # 0 closes the option
    least_size = models.PositiveSmallIntegerField(_("Least class size"))
    greatest_size = models.PositiveSmallIntegerField(_("Greatest class size"))

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["round", "name"], name="option_name_once")]

    def __str__(self) -> str:
        return self.name

    @property
    def seats(self) -> int:
        return self.classes * self.greatest_size

    def count_formed_classes(self) -> int:
        """Those that exist in the school's lists, and so can no longer be closed."""
        return self.sections.exclude(school_class=None).count()


class Section(SchoolRecord):
    """One of the classes, or elective groups, into which an option is split."""

    option = models.ForeignKey(Option, models.CASCADE, related_name="sections")
    name = models.CharField(_("Class"), max_length=50)
    # The class that publishing made of it, or that a later intake goes on filling. The school may rename that one.
    school_class = models.ForeignKey(SchoolClass, models.SET_NULL, null=True, related_name="sections")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.school_class.name if self.school_class else self.name


def new_token() -> str:
    return secrets.token_urlsafe(16)


class Entry(SchoolRecord):
    """One student's part in a round."""

    class Source(models.TextChoices):
        FAMILY = "family", _("Entered by the family")
        STAFF = "staff", _("Typed in at school")
        FILE = "file", _("Imported from a file")

    round = models.ForeignKey(Round, models.CASCADE, related_name="entries", verbose_name=_("Round"))
    student = models.ForeignKey(Student, models.CASCADE, related_name="round_entries", db_index=False)
    lot = models.PositiveIntegerField(_("Lot number"))
    wished_at = models.DateTimeField(_("Wishes given at"), null=True)
    # An imported answer was given before it was stored, and a repeated one changes nothing.
    wishes_changed_at = models.DateTimeField(_("Wishes last changed at"), null=True)
    source = models.CharField(_("Source of the wishes"), max_length=10, choices=Source, blank=True)

    # It counts only while the school has no marks from which to work one out.
    given_score = models.FloatField(_("Priority score set by the principal"), null=True, blank=True)
    is_excused = models.BooleanField(_("Excused from entry rules"), default=False)
    is_withdrawn = models.BooleanField(_("Takes no seat"), default=False)
    has_left = models.BooleanField(_("Withdrawn on leaving the grade or the list"), default=False)
    seat = models.ForeignKey(Option, models.SET_NULL, null=True, related_name="holders", verbose_name=_("Seat"))
    is_pinned = models.BooleanField(_("Pinned"), default=False)
    may_overfill = models.BooleanField(_("Allowed above the greatest size"), default=False)
    # Until the round has enrolled the student.
    section = models.ForeignKey(Section, models.SET_NULL, null=True, related_name="members", verbose_name=_("Class"))
    is_class_fixed = models.BooleanField(_("Moved to this class by hand"), default=False)

    token = models.CharField(_("Private link"), max_length=30, default=new_token, editable=False)
    is_link_on = models.BooleanField(_("The private link works"), default=True)

    class Meta:
        verbose_name = _("Place in a round")
        constraints = [
            models.UniqueConstraint(fields=["student", "round"], name="entered_once"),
            models.UniqueConstraint(fields=["token"], name="token_once"),
        ]

    def get_absolute_url(self) -> str:
        return reverse("rounds:student", args=[self.student_id], query={"round": self.round_id})


class Typist(SchoolRecord):
    """A teacher who may type in an admission list's paper forms, and sees nothing else of its students."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="typists")
    teacher = models.ForeignKey(User, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "teacher"], name="typist_once")]


class LinkUse(models.Model):
    """How often a private link has saved lately. It is in the database so that all web processes share it."""

    link_hash = models.CharField(primary_key=True, max_length=64)
    since = models.DateTimeField()
    count = models.PositiveIntegerField(default=0)


class Wish(SchoolRecord):
    entry = models.ForeignKey(Entry, models.CASCADE, related_name="wishes", db_index=False)
    rank = models.PositiveSmallIntegerField(_("Wish number"))  # from 1
    option = models.ForeignKey(Option, models.CASCADE, related_name="wishes", verbose_name=_("Option"))

    class Meta:
        verbose_name = _("Wish")
        ordering = ["rank"]
        constraints = [models.UniqueConstraint(fields=["entry", "rank"], name="wish_once")]


class Allocation(SchoolRecord):
    """One run of a method. It changes no one's seat until the principal chooses it."""

    class Method(models.TextChoices):
        PRIORITY = "priority", _("By score")
        BEST = "best", _("Most wishes met")

    round = models.ForeignKey(Round, models.CASCADE, related_name="allocations")
    number = models.PositiveIntegerField()
    at = models.DateTimeField(auto_now_add=True)
    method = models.CharField(max_length=10, choices=Method)
    # Set where the method chose the numbers of classes.
    total_classes = models.PositiveSmallIntegerField(null=True)
    subject_caps = DocumentField(dict[str, int], default=dict)
    note = DocumentField(Message, null=True)  # the "what if" that this run answers
    # Of all that the method was given. Blank once the numbers of classes have been edited.
    fingerprint = models.CharField(max_length=64)
    is_proven = models.BooleanField(default=True)
    is_chosen = models.BooleanField(default=False)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["round", "number"], name="allocation_number_once")]

    def __str__(self) -> str:
        return _("Run %(number)s") % {"number": self.number}

    def get_absolute_url(self) -> str:
        return reverse("rounds:allocation", args=[self.pk])

    @property
    def method_name(self) -> str:
        is_by_lot = self.method == self.Method.PRIORITY and self.round.is_by_lot
        return str(_("By lot number")) if is_by_lot else self.get_method_display()


class Outcome(SchoolRecord):
    """How an option ended in a run."""

    allocation = models.ForeignKey(Allocation, models.CASCADE, related_name="outcomes")
    option = models.ForeignKey(Option, models.CASCADE, related_name="outcomes")
    classes = models.PositiveSmallIntegerField()
    seats = models.PositiveIntegerField()
    filled = models.PositiveIntegerField()
    cut_off = models.FloatField(null=True)  # the score of the last unpinned student to get in

    class Meta:
        ordering = ["option_id"]


class RefusedWish(NamedTuple):
    """Why a run did not grant one wish."""

    option_name: str  # as it then was
    refusal: Refusal
    cut_off: float | None
    option_id: int

    def __str__(self) -> str:
        """In brief, for a student's export."""
        reasons = {
            Refusal.CLOSED: _("Not opened"),
            Refusal.ENTRY_RULE: _("Entry rule not met"),
            Refusal.LEAST_SIZE: _("The student's own class needs them"),
        }
        cut_off = "" if self.cut_off is None else f"; {_('Cut-off score')}: {show_mark(self.cut_off)}"
        return f"{self.option_name} ({reasons.get(self.refusal, _('Full'))}{cut_off})"


class Placement(SchoolRecord):
    """What a run gave one student, and why."""

    allocation = models.ForeignKey(Allocation, models.CASCADE, related_name="placements", verbose_name=_("Run"))
    entry = models.ForeignKey(Entry, models.CASCADE, related_name="placements")
    option = models.ForeignKey(
        Option, models.CASCADE, null=True, related_name="+", db_index=False, verbose_name=_("Seat")
    )
    rank = models.PositiveSmallIntegerField(_("Wish number"), null=True)
    score = models.FloatField(_("Priority score"), null=True)
    position = models.PositiveIntegerField(_("Place in the order of priority"))
    is_pinned = models.BooleanField(_("Pinned"))
    is_passed_over = models.BooleanField(_("Passed over for a lower score"))
    refusals = DocumentField(list[RefusedWish], _("Why not a higher wish"))

    class Meta:
        verbose_name = _("Result of a run")
        constraints = [models.UniqueConstraint(fields=["allocation", "entry"], name="placed_once")]


class Change(SchoolRecord):
    """A late admission or a change of option, asked for after publishing."""

    class Decision(models.TextChoices):
        PENDING = "pending", _("Waiting for a decision")
        APPROVED = "approved", _("Request approved")
        REFUSED = "refused", _("Request refused")

    entry = models.ForeignKey(Entry, models.CASCADE, related_name="changes")
    asked_at = models.DateTimeField(_("Asked at"), auto_now_add=True)
    request = models.TextField(_("The request"), max_length=1000)
    old_option = models.ForeignKey(Option, models.CASCADE, null=True, related_name="+", verbose_name=_("Old option"))
    new_option = models.ForeignKey(Option, models.CASCADE, related_name="+", verbose_name=_("New option"))
    make_up = DocumentField(list[str], _("Subjects to make up"))
    has_commitment = models.BooleanField(_("The parent has committed to making up the subjects"), default=False)
    decision = models.CharField(_("Decision"), max_length=10, choices=Decision, default=Decision.PENDING)
    reason = models.TextField(_("Reason for the decision"), max_length=1000, blank=True)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", verbose_name=_("Decided by"))
    decided_at = models.DateTimeField(_("Decided at"), null=True)

    class Meta:
        verbose_name = _("Request after publishing")
        ordering = ["-id"]

    def get_absolute_url(self) -> str:
        return reverse("rounds:change", args=[self.pk])


class AdmissionGroup(SchoolRecord):
    """Subjects on which universities admit, such as A00. They change yearly, so each school keeps its own list."""

    code = models.CharField(max_length=10)
    subjects = DocumentField(list[str])

    class Meta:
        ordering = ["code"]
        constraints = [models.UniqueConstraint(fields=["school", "code"], name="admission_group_once")]


class StudyField(SchoolRecord):
    """A field of university study, with the codes of the admission groups that lead to it."""

    name = models.CharField(_("Field of study"), max_length=80)
    group_codes = DocumentField(list[str])

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name


class FamilyReport(SchoolRecord):
    """What a family says of their child on its link. It informs advice, and never priority, entry rules or seats."""

    student = models.ForeignKey(Student, models.CASCADE, related_name="family_reports", db_index=False)
    year = models.PositiveSmallIntegerField(_("School year"))
    marks = DocumentField(dict[str, float], _("Marks reported by the family"), default=dict)
    favourites = DocumentField(list[str], _("Favourite subjects"), default=list)
    study_field = models.ForeignKey(
        StudyField, models.SET_NULL, null=True, related_name="+", verbose_name=_("Intended field of study")
    )
    # Worked out from the marks when they are saved, as advice is.
    outlooks = DocumentField(dict[str, ElectiveOutlook], _("Expected marks"), default=dict)
    scores = DocumentField(dict[str, float], default=dict, editable=False)
    at = models.DateTimeField(_("Reported at"), auto_now=True)

    class Meta:
        verbose_name = _("Reported by the family")
        constraints = [models.UniqueConstraint(fields=["student", "year"], name="family_report_once")]

"""What each role has done so far, and so what they should do next."""

from dataclasses import dataclass, replace

from django.db.models import Count, F, Q, QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.comparison.marks.queries import read_periods
from apps.comparison.models import ExamList
from apps.core.periods import Kind, Period, Term
from apps.electives.computing.batch_plan import first_to_advise
from apps.electives.models import Decision, recommendations_to_show
from apps.imports.coverage import Coverage
from apps.rounds.models import Entry, Round, Typist
from apps.schools.models import Department, Role, School, User
from apps.students.classes.groups import Group, groups_of
from apps.students.models import MarkHistogram, Student
from apps.students.visibility import Reach


@dataclass
class Step:
    icon: str
    title: str
    text: str
    button: str
    url: str
    is_done: bool
    # It never stands in the way: the next step is the first that is neither done nor optional.
    is_optional: bool = False
    share_done: float | None = None
    advises: Group | None = None  # as the next step, its button advises this group at once


def next_of(steps: list[Step]) -> Step | None:
    return next((step for step in steps if not step.is_done and not step.is_optional), None)


def latest_period(*conditions: Q) -> Period | None:
    marked = MarkHistogram.objects.filter(*conditions).order_by("-year", "-term", "kind")
    latest = marked.values_list(*Period._fields).first()
    return latest and Period(*latest)


def period_to_upload(school: School) -> Period:
    return latest_period(_given_by_teachers(school)) or Period(school.year, Term.FIRST.value)


def principal_steps(school: School, reach: Reach) -> list[Step]:
    period = latest_period()
    groups = groups_of(reach).values()
    advice = _count_advice(school.year)
    cohort = None if advice["all"] else first_to_advise(school, groups)
    if cohort and cohort.year < school.year:
        advice = _count_advice(cohort.year)
    intake_years = [group.year for group in groups if group.is_admission_list and group.year >= school.year]
    has_intake = bool(intake_years)
    latest_round = (
        Round.objects.filter(year__gte=max(intake_years, default=school.year))
        .exclude(state=Round.State.PUBLISHED, year__lt=school.year + F("years_ahead"))  # last year's work
        .first()
    )
    seating = _round_step(latest_round, has_intake)
    if has_intake and not latest_round:
        seating = _placed_without_round(seating, max(intake_years))
    elif latest_round and latest_round.is_published and has_intake and _has_unplaced(max(intake_years)):
        seating = _round_step(None, has_intake)
    can_go_on = bool(advice["all"] or cohort or has_intake or latest_round)
    if can_go_on and period:
        about_marks = _("Latest marks: %(period)s.") % {"period": period.label(intake_years)}
    elif period:
        about_marks = _("Advice needs the present students' marks, in subjects that lead to the electives.")
    else:
        about_marks = _(
            "Upload the files that vnEdu, SMAS or Excel made, as they are. Students and classes come with them."
        )
    marks = Step(
        "upload", _("Bring in the marks"), about_marks, _("Upload marks"), reverse("imports:upload"), can_go_on
    )
    later = [_advice_step(advice["all"], advice["waiting"], cohort), seating]
    if has_intake:  # Three exam marks say little, and their wishes cannot wait.
        later[0].is_optional = True
        later.reverse()
    if can_go_on and not next_of(later):
        marks.is_done = latest_period(_given_by_teachers(school)) is not None
    return [marks, _staff_step(school), *later]


def teacher_steps(teacher: User, reach: Reach, coverage: Coverage, period: Period) -> list[Step]:
    gaps = coverage.counts["missing"] + coverage.counts["partial"]
    owes_marks = any(
        square.state != "complete" and square.marked <= row.size / 2
        for row in coverage.rows
        for subject, square in zip(coverage.subjects, row.squares, strict=True)
        if row.size and subject.key in reach.subjects.get(row.school_class.pk, ())
    )
    students = reach.homeroom_students().filter(left_on=None)
    has_advice = recommendations_to_show().filter(student__in=students, year__gte=period.year).exists()
    has_marks = coverage.counts["complete"] + coverage.counts["partial"] > 0
    of_homeroom = Entry.objects.filter(student__in=students).values("round")
    typed = Typist.objects.filter(teacher=teacher).values("round")
    steps = [
        Step("layout-grid", _("Type in the wish forms"), str(each), _("Open the round"), each.get_absolute_url(), False)
        for each in Round.objects.filter(Q(pk__in=of_homeroom) | Q(pk__in=typed), state=Round.State.WISHES)
    ]
    steps += [
        Step(
            "upload",
            _("Bring in the marks"),
            _("Your classes' marks are all in: %(period)s.") % {"period": period}
            if has_marks and not gaps
            else _(
                "Upload the files that vnEdu, SMAS or Excel made, as they are. You check them before they are saved."
            ),
            _("Upload marks"),
            reverse("imports:upload"),
            is_done=has_marks and not gaps,
            is_optional=has_marks and not owes_marks,  # a colleague's subject, or a few students' marks
        )
    ]
    if has_marks:
        steps.append(
            Step(
                "chart-no-axes-column",
                _("Read your classes' reports"),
                _("Counts and shares, each class beside its grade, and who fell or rose. Ready to print."),
                _("Reports"),
                reverse("students:report"),
                is_done=False,
                is_optional=has_advice,
            )
        )
    if reach.homerooms:
        counts = students.aggregate(all=Count("pk"), marked=Count("pk", filter=~Q(aptitude="")))
        steps += [
            Step(
                "sparkles",
                _("Mark your students' aptitudes"),
                _("Marked: %(marked)s of %(all)s in your homeroom. The school's advice can build on them.") % counts,
                _("Aptitudes"),
                reverse("modeling:aptitudes"),
                is_done=0 < counts["marked"] == counts["all"],
                is_optional=True,
            ),
            Step(
                "compass",
                _("Read your students' advice"),
                _("You know them best: add a comment where the marks miss something.")
                if has_advice
                else _("It appears here once the principal has asked for it."),
                _("Advice"),
                reverse("electives:overview"),
                is_done=False,
                is_optional=not has_advice,
            ),
        ]
    elif reach.subjects:
        steps.append(
            Step(
                "message-square",
                _("Comment on your students"),
                _("You know them best: add a comment where the marks miss something."),
                _("Comments"),
                reverse("electives:overview"),
                is_done=False,
                is_optional=True,
            )
        )
    return steps


def department_steps(department: Department) -> list[Step]:
    """With one school, the admin is that school's IT teacher, and has nothing to compare."""
    schools = department.schools.count()
    unled = department.schools.exclude(
        pk__in=department.users.filter(role=Role.PRINCIPAL, is_active=True).values("school")
    ).values_list("pk", flat=True)
    led = schools - len(unled)
    inviting = Step(
        "user-plus",
        _("Invite the principals"),
        _("Schools with a principal's account: %(led)s of %(all)s. Each uploads its own marks.")
        % {"led": led, "all": schools},
        _("Invite a principal") if len(unled) == 1 else _("Schools"),
        reverse("schools:invite_principal", args=[unled[0]]) if len(unled) == 1 else reverse("schools:school_list"),
        is_done=0 < led == schools,
        is_optional=schools != 1,
    )
    if schools == 1:
        return [inviting]
    has_figures = bool(read_periods(department.pk))
    uploading = Step(
        "upload",
        _("Upload an exam list"),
        _("One file for the whole province. The schools that it names are added, and need no accounts."),
        _("Upload an exam list"),
        reverse("comparison:upload_exam_list"),
        is_done=has_figures and ExamList.objects.filter(department=department).exists(),
        is_optional=has_figures,  # The schools' own marks can be compared too.
    )
    comparing = Step(
        "chart-column",
        _("Compare schools"),
        _("See where each school stands in each subject, and which need help. No student is ever shown."),
        _("Compare schools"),
        reverse("comparison:marks"),
        is_done=False,
    )
    return [uploading, comparing, inviting]


def _given_by_teachers(school: School) -> Q:
    return Q(year=school.year) & ~Q(kind=Kind.EXTERNAL)


def _admitted_for(year: int) -> QuerySet[Student]:
    return Student.objects.filter(admissions__admission_list__year=year, left_on=None)


def _placed_without_round(step: Step, year: int) -> Step:
    """A school may upload class lists of its own making. Most is enough, since some of the admitted never come."""
    admitted = _admitted_for(year)
    counts = {"all": admitted.count(), "placed": admitted.filter(enrolments__year=year).count()}
    if counts["placed"] <= counts["all"] / 2:
        return step
    text = _("Admitted students who have a class: %(placed)s of %(all)s.") % counts
    return replace(step, text=text, is_done=True)


def _has_unplaced(year: int) -> bool:
    """Whether anyone admitted for that year is still in no class and no round, as after a second admission list."""
    in_rounds = Entry.objects.filter(round__year=year).values("student")
    return _admitted_for(year).exclude(enrolments__year=year).exclude(pk__in=in_rounds).exists()


def _count_advice(since: int) -> dict[str, int]:
    """Of the grades and admission lists of that year and later ones."""
    advice = recommendations_to_show().filter(year__gte=since, batch__cohort_year__gte=since)
    return advice.aggregate(all=Count("pk"), waiting=Count("pk", filter=Q(decision=Decision.WAITING)))


def _staff_step(school: School) -> Step:
    teachers = school.staff.filter(role=Role.TEACHER, is_active=True)
    counts = teachers.aggregate(
        all=Count("pk", distinct=True),
        assigned=Count("pk", distinct=True, filter=Q(assignments__school_class__year=school.year)),
    )
    needs_assigning = counts["assigned"] < counts["all"]
    return Step(
        "id-card",
        _("Invite the teachers and assign their classes"),
        _("Teachers with classes this year: %(assigned)s of %(all)s.") % counts
        if counts["all"]
        else _("They can upload their own classes' marks, and comment on their students."),
        _("Assign classes") if needs_assigning else _("Staff"),
        reverse("students:assignments" if needs_assigning else "schools:people"),
        is_done=counts["assigned"] > 0,
        is_optional=True,
    )


def _advice_step(advised: int, waiting: int, cohort: Group | None) -> Step:
    if advised:
        return Step(
            "compass",
            _("Review each student's advice"),
            _("Decided: %(decided)s of %(all)s. The doubtful cases come first.")
            % {"decided": advised - waiting, "all": advised},
            _("Review the advice") if waiting else _("Advice"),
            reverse("electives:overview"),
            is_done=not waiting,
            share_done=1 - waiting / advised,
        )
    about = _("Each student gets electives with reasons. You accept or change them.")
    return Step(
        "compass",
        _("Advise the students"),
        f"{cohort}. {about}" if cohort else about,
        _("Advice"),
        reverse("electives:give"),
        is_done=False,
        is_optional=cohort is None,
        advises=cohort,
    )


def _round_step(latest: Round | None, has_intake: bool) -> Step:
    title = _("Take wishes and fill the classes")
    if latest:
        text = f"{latest} · {latest.get_state_display()}"
        return Step("layout-grid", title, text, _("Open the round"), latest.get_absolute_url(), latest.is_published)
    text = _("Offer combinations, collect the families' wishes, and publish the class lists.")
    url = reverse("rounds:new" if has_intake else "rounds:list")
    return Step("layout-grid", title, text, _("Wishes and classes"), url, is_done=False)

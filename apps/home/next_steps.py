"""What each role has done so far, and so what they should do next."""

from dataclasses import dataclass

from django.db.models import Count, Q
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.core.periods import Period
from apps.electives.display.wording import recommendations_to_show
from apps.electives.models import Decision
from apps.imports.coverage import Coverage
from apps.modeling.models import ModelInUse
from apps.rounds.models import Round
from apps.schools.models import Department, Role, School
from apps.students.models import AdmissionList, MarkHistogram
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


def next_of(steps: list[Step]) -> Step | None:
    return next((step for step in steps if not step.is_done and not step.is_optional), None)


def latest_period() -> Period | None:
    latest = MarkHistogram.objects.order_by("-year", "-term", "kind").values_list("year", "term", "kind").first()
    return latest and Period(*latest)


def principal_steps(school: School) -> list[Step]:
    period = latest_period()
    advice = (
        recommendations_to_show()
        .filter(year__gte=school.year)
        .aggregate(all=Count("pk"), waiting=Count("pk", filter=Q(decision=Decision.WAITING)))
    )
    in_use = ModelInUse.objects.select_related("model").defer("model__model_json", "model__baseline_json")
    purposes = [each.purpose_name for each in in_use.order_by("grade")]
    return [
        Step(
            "upload",
            _("Bring in the marks"),
            _("Latest marks: %(period)s.") % {"period": period}
            if period
            else _(
                "Upload the files that vnEdu, SMAS or Excel made, as they are. Students and classes come with them."
            ),
            _("Upload marks"),
            reverse("imports:upload"),
            is_done=period is not None or AdmissionList.objects.exists(),
        ),
        _staff_step(school),
        Step(
            "network",
            _("Learn from your school's marks"),
            _("A model is in use for: %(groups)s.") % {"groups": ", ".join(purposes)}
            if purposes
            else _("Find the subjects that matter, and see how far marks can tell a student's strength."),
            _("Models") if purposes else _("Train a model"),
            reverse("modeling:list" if purposes else "modeling:train"),
            is_done=bool(purposes),
            is_optional=advice["all"] > 0,
        ),
        _advice_step(advice["all"], advice["waiting"]),
        _round_step(Round.objects.filter(year__gte=school.year).first()),
    ]


def teacher_steps(reach: Reach, coverage: Coverage, period: Period) -> list[Step]:
    gaps = coverage.counts["missing"] + coverage.counts["partial"]
    has_marks = coverage.counts["complete"] > 0
    steps = [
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
        )
    ]
    if reach.homerooms:
        students = reach.homeroom_students()
        counts = students.aggregate(all=Count("pk"), marked=Count("pk", filter=~Q(aptitude="")))
        has_advice = recommendations_to_show().filter(student__in=students, year__gte=period.year).exists()
        steps += [
            Step(
                "sparkles",
                _("Mark your students' aptitudes"),
                _("Marked: %(marked)s of %(all)s in your homeroom. The school's model can learn from them.") % counts,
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
    schools = department.schools.count()
    unled = department.schools.exclude(
        pk__in=department.users.filter(role=Role.PRINCIPAL, is_active=True).values("school")
    ).values_list("pk", flat=True)
    led = schools - len(unled)
    steps = [
        Step(
            "school",
            _("Add your schools"),
            _("Schools: %(count)s.") % {"count": schools}
            if schools
            else _("One at a time, or all at once from a spreadsheet."),
            _("Schools") if schools else _("Add a school"),
            reverse("schools:school_list" if schools else "schools:add_school"),
            is_done=schools > 0,
        ),
        Step(
            "user-plus",
            _("Invite the principals"),
            _("Schools with a principal's account: %(led)s of %(all)s. Each uploads its own marks.")
            % {"led": led, "all": schools},
            _("Invite a principal") if len(unled) == 1 else _("Schools"),
            reverse("schools:invite_principal", args=[unled[0]]) if len(unled) == 1 else reverse("schools:school_list"),
            is_done=0 < led == schools,
            is_optional=led > 0,
        ),
    ]
    comparing = Step(
        "chart-column",
        _("Compare schools"),
        _("See where each school stands in each subject, and which need help. No student is ever shown."),
        _("Compare schools"),
        reverse("comparison:marks"),
        is_done=False,
    )
    return steps if schools == 1 else [*steps, comparing]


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


def _advice_step(advised: int, waiting: int) -> Step:
    return Step(
        "compass",
        _("Review each student's advice") if advised else _("Advise the students"),
        _("Decided: %(decided)s of %(all)s. The doubtful cases come first.")
        % {"decided": advised - waiting, "all": advised}
        if advised
        else _("Each student gets electives with reasons. You accept or change them."),
        _("Review the advice") if waiting else _("Advice"),
        reverse("electives:overview" if advised else "electives:give"),
        is_done=advised > 0 and not waiting,
        share_done=1 - waiting / advised if advised else None,
    )


def _round_step(latest: Round | None) -> Step:
    return Step(
        "layout-grid",
        _("Take wishes and fill the classes"),
        f"{latest} · {latest.get_state_display()}"
        if latest
        else _("Offer combinations, collect the families' wishes, and publish the class lists."),
        _("Open the round") if latest else _("Wishes and classes"),
        latest.get_absolute_url() if latest else reverse("rounds:list"),
        is_done=latest is not None and latest.is_published,
    )

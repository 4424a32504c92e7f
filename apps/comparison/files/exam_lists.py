"""A province-wide exam list, as a kind of file: summed once, confirmed, and kept only as each school's figures."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect
from django.utils import timezone
from django_scopes import scopes_disabled

from apps.comparison.files.earlier_lists import FigureKey, NewList, find_earlier_lists
from apps.comparison.files.exam_forms import ColumnsForm, EarlierListsForm, ExamDetails, ExamForm, SchoolsForm
from apps.comparison.files.exam_sending import ReadList, send_to_schools
from apps.comparison.files.exam_sums import ENTRANCE, Outline, Sums, corrections_for, outline_list
from apps.comparison.files.namesake_schools import read_list
from apps.comparison.marks.selection import NAMES
from apps.comparison.marks.small_groups import FEWEST
from apps.comparison.models import ExamFigure, ExamList
from apps.core.documents import Document
from apps.core.messages import BadInput
from apps.core.periods import year_label
from apps.core.vietnamese import is_same_name
from apps.db.bulk import insert_rows
from apps.imports.flow import File, FileKind, answering, file_kind, load_sheets
from apps.imports.flow.confirming import start_applying
from apps.imports.flow.drafts import set_sheets
from apps.imports.flow.kinds import fingerprint_effects
from apps.imports.gradebook.parts import ADMISSION, Context
from apps.imports.models import Draft
from apps.schools.access import DEPARTMENT, UserRequest
from apps.schools.models import Department, School, User
from apps.schools.school_list import lock_school_list
from apps.schools.school_names import Directory, find_level, guess_level
from apps.sheets import Role
from apps.ui.pages import say

FIGURE_COLUMNS = "exam_list_id year term kind exam school_id grade subject numbers total squares counts entrance_sums"


class ListAnswers(Document):
    outline: Outline | None = None
    details: ExamDetails | None = None


class ListPlan(NamedTuple):
    outline: Outline
    details: ExamDetails | None  # once they are confirmed
    to_send: ReadList | None


@file_kind
class ExamLists(FileKind[ListPlan]):
    """The sums are kept among the draft's answers, so that no later step reads 100,000 rows again."""

    name = "exam_list"
    roles = (DEPARTMENT,)
    template = "comparison/preview_exam_list.html"
    takes_several = True

    def read(self, draft: Draft, files: Iterable[File]) -> None:
        sheets = self.read_sheets(draft, files)
        draft.answers = msgspec.to_builtins(ListAnswers(outline=outline_list(sheets, draft.sheet_labels)))
        set_sheets(draft, sheets)

    def load(self, draft: Draft) -> ListPlan:
        answers = draft.read_answers(ListAnswers)
        return ListPlan(answers.outline or outline_list(load_sheets(draft), draft.sheet_labels), answers.details, None)

    def load_for_applying(self, draft: Draft) -> ListPlan:
        plan = self.load(draft)
        if plan.details and plan.details.is_sent:
            reading = plan.outline.reading
            if plan.details.is_entrance:  # Its score is no earlier mark to leave out: schools fill classes by it.
                meanings = {key: meaning for key, meaning in reading.meanings.items() if meaning != ENTRANCE}
                reading = msgspec.structs.replace(reading, meanings=meanings)
            corrections = corrections_for(reading)
            # The book's cells have the answers written in: a school's few would raise no question to answer.
            book = read_list(load_sheets(draft), corrections)
            return plan._replace(to_send=ReadList(book.sheets, book.tables, corrections))
        return plan

    def plan(self, draft: Draft, content: ListPlan, user: User) -> ListPlan:
        return content

    def effects(self, plan: ListPlan) -> object:
        return plan.details

    def show(self, request: UserRequest, draft: Draft, plan: ListPlan, context: dict[str, Any]) -> HttpResponse:
        outline, posted = plan.outline, request.POST if request.method == "POST" else None
        columns = ColumnsForm(posted, outline)
        source = draft.upload.file_names, request.user.department_id
        exam = ExamForm(posted, outline, *source)
        if columns.is_valid() and (columns.reading() != outline.reading or "confirm" not in request.POST):
            try:
                outline = self._read_again(draft, outline, columns)
            except BadInput as refusal:
                columns.add_error(None, say(refusal))
            else:
                columns, exam = ColumnsForm(None, outline), ExamForm(None, outline, *source)
                exam.initial.update({name: request.POST[name] for name in exam.fields if name in request.POST})
                context["was_read_again"] = True
            if not plan.outline.subjects or outline.students_by_school != plan.outline.students_by_school:
                posted = None  # It has no answers about these schools.
        schools = SchoolsForm(posted, outline, request.user.department)
        if all(form.is_valid() for form in (columns, exam, schools)) and outline.is_settled:
            details = exam.details(schools.schools(), is_sent=schools.cleaned_data["is_sent"])
            owners = _find_schools(request.user.department, outline, details)
            details = _with_known_name(details.for_schools(owners.values()), request.user.department)
            new = _sum_list(draft, outline, details, owners)
            earlier = EarlierListsForm(
                request.POST, find_earlier_lists(request.user.department_id, details.period, new)
            )
            if earlier.is_valid():
                details = msgspec.structs.replace(details, dropped=earlier.dropped())
                if details != plan.details:
                    with answering(draft, ListAnswers) as answers:
                        answers.details = details
                seen = fingerprint_effects(self, plan._replace(details=details), draft)
                return redirect(start_applying(draft, request.user, QueryDict(f"seen={seen}")))
            context["earlier"] = earlier
        context |= {
            "outline": outline,
            "students": outline.students_by_school.total(),
            "subjects": [NAMES[subject] for subject in outline.subjects],
            "has_entrance_marks": any(column.meaning == ENTRANCE for column in outline.columns),
            "columns": columns,
            "exam": exam,
            "schools": schools,
        }
        return super().show(request, draft, plan, context)

    def apply(self, plan: ListPlan, draft: Draft, user: User, choices: QueryDict) -> str:
        details = plan.details
        assert details is not None
        lock_school_list(user.department_id)
        details = _with_known_name(details, user.department)
        owners = _find_schools(user.department, plan.outline, details)
        new = _sum_list(draft, plan.outline, details, owners)
        for school in owners.values():
            if not school.pk:
                school.save()
        with scopes_disabled():
            for earlier in find_earlier_lists(user.department_id, details.period, new):
                if earlier.is_in_doubt and earlier.question not in details.dropped:
                    raise BadInput(
                        "Something changed since the preview, so nothing was imported. Go back and look again."
                    )
                earlier.give_way(details.dropped.get(earlier.question, ()))
        exam_list = ExamList.objects.create(
            department=user.department,
            author=user,
            file_name=new.file_name,
            is_entrance=details.admits,
        )
        has_figures = _store_figures(exam_list, new, details, owners)
        if plan.to_send:
            exam_list.import_ids = send_to_schools(plan.to_send, owners, _context(details), user, exam_list.file_name)
            exam_list.sent_at = timezone.now()
            exam_list.save()
        elif not has_figures:
            raise BadInput("No school in this list has {fewest} students with a mark in one subject.", fewest=FEWEST)
        return exam_list.comparison_url or exam_list.get_absolute_url()

    def _read_again(self, draft: Draft, outline: Outline, columns: ColumnsForm) -> Outline:
        if columns.reading() != outline.reading:
            outline = outline_list(load_sheets(draft), draft.sheet_labels, columns.reading())
            with answering(draft, ListAnswers) as answers:
                answers.outline, answers.details = outline, None
        return outline


@scopes_disabled()
def _with_known_name(details: ExamDetails, department: Department) -> ExamDetails:
    """“thi thu” corrects “Thi thử”, and is no second exam."""
    period = details.period
    figures = ExamFigure.objects.filter(school__department=department, year=period.year, term=period.term)
    known = list(figures.order_by("exam").values_list("exam", flat=True).distinct())
    alike = [] if period.exam in known else [name for name in known if is_same_name(name, period.exam)]
    return msgspec.structs.replace(details, period=period._replace(exam=alike[0])) if alike else details


def _find_schools(department: Department, outline: Outline, details: ExamDetails) -> dict[str, School]:
    """By the file's name for each. The new ones are not saved yet."""
    directory = Directory(department.schools.all())
    heading = " ".join(column.header for column in outline.columns if column.meaning == Role.SCHOOL)
    owners = {}
    for listed, named in details.schools.items():
        if not (school := directory.find(named.name)):
            grades = [details.grade_of(group.grade) for group in outline.groups if group.school == listed]
            if details.is_entrance:  # It may list where they came from, so its grade says nothing of them.
                level = find_level(named.name) or guess_level(heading)
            else:
                level = guess_level(named.name, grades)
            school = directory.add(School(department=department, name=named.name, kind=named.kind, level=level))
        owners[listed] = school
    return owners


def _sum_list(draft: Draft, outline: Outline, details: ExamDetails, owners: dict[str, School]) -> NewList:
    summed: dict[FigureKey, Sums] = {}
    for group in outline.groups:
        if group.school in owners:
            for subject, sums in group.sums.items():
                key = owners[group.school].name, details.grade_of(group.grade), subject
                summed[key] = summed[key] + sums if key in summed else sums
    return NewList(draft.upload.file_names[:200], summed)


@scopes_disabled()
def _store_figures(exam_list: ExamList, new: NewList, details: ExamDetails, owners: dict[str, School]) -> bool:
    def write(value: object) -> str:
        return msgspec.json.encode(value).decode()

    rows, ids = [], {school.name: school.pk for school in owners.values()}
    for (school, grade, subject), sums in new.sums.items():
        if sum(sums.counts) >= FEWEST:
            key = ids[school], grade, subject
            is_followed = sums.pairs and sums.pairs.students >= FEWEST and not details.is_entrance
            figure = sum(sums.counts), sums.total, sums.squares, write(sums.counts)
            rows.append((exam_list.pk, *details.period, *key, *figure, write(sums.pairs) if is_followed else None))
    insert_rows(ExamFigure, FIGURE_COLUMNS.split(), rows)
    return bool(rows)


def _context(details: ExamDetails) -> Context:
    year, term, kind, exam = details.period
    if details.admits:  # A school knows its entrance exam as the one without a name.
        kind, exam = ADMISSION, ""
    return Context(year=year_label(year), term=term, kind=kind, exam=exam)

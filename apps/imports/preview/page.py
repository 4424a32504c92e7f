"""A gradebook's preview page."""

from collections import Counter
from itertools import islice
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect
from msgspec.structs import replace

from apps.core.marks import show_mark
from apps.core.periods import year_label
from apps.imports.flow import answering, changing
from apps.imports.forms import subject_suggestions
from apps.imports.gradebook.marks import pick_tests
from apps.imports.gradebook.parts import Corrections, SheetProblem, SheetTable
from apps.imports.models import Draft, GradebookAnswers
from apps.imports.preview.grid import describe_columns, describe_context, draw_rows, show_cell
from apps.imports.preview.identity_questions import ask_about
from apps.imports.preview.plan import GradebookPlan
from apps.imports.preview.questions import next_questions
from apps.imports.storing.student_details import find_changes
from apps.schools.access import UserRequest
from apps.sheets import Role
from apps.students.classes.groups import class_order
from apps.students.classes.names import is_whole_grade
from apps.students.identity.people import KnownStudent
from apps.students.subjects.names import SubjectNames
from apps.students.visibility import reach_of
from apps.ui.filters import FilterForm
from apps.ui.pages import paginate, render_page, say

MOST_LISTED = 50


def show_plan(request: UserRequest, draft: Draft, plan: GradebookPlan, context: dict[str, Any]) -> HttpResponse:
    if "start_over" in request.POST:
        with changing(draft):
            sent = draft.corrections.as_sent
            draft.corrections, draft.answers = replace(sent or Corrections(), as_sent=sent), {}
        return redirect(draft.upload)
    if "with_tests" in request.POST or "without_tests" in request.POST:
        with changing(draft):
            draft.corrections.with_tests = "with_tests" in request.POST
        return redirect(draft.upload)
    questions = next_questions(request.POST if request.method == "POST" else None, draft, plan)
    if questions.is_valid():
        with answering(draft, GradebookAnswers) as answers:
            questions.save(answers)
        return redirect(draft.upload)
    names = subject_suggestions(draft.school)
    doubts = plan.matches.open_doubts | plan.matches.doubts  # the unanswered first
    context |= {
        "questions": questions,
        "subjects": names.values(),
        "classes": sorted(set(reach_of(request.user).classes().values_list("name", flat=True)), key=class_order),
        "ignored_sheets": [(at, draft.sheet_labels[at], why) for at, why in sorted(plan.book.ignored_sheets.items())],
        "doubts": ask_about(dict(islice(doubts.items(), MOST_LISTED)), plan, request.user, names) if doubts else [],
        **_describe_plan(plan, names),
        **_describe_problems(plan, draft),
        **_describe_table(request, plan, draft, names),
    }
    return render_page(request, "imports/preview.html", context, parts=("grid",))


def _describe_plan(plan: GradebookPlan, names: SubjectNames) -> dict[str, Any]:
    changes = find_changes(plan)
    namesakes = Counter(student.name for student in set(plan.matches.students.values()))

    def name(student: KnownStudent) -> str:
        detail = namesakes[student.name] > 1 and (student.code or show_cell(student.birth_date or ""))
        return f"{student.name} ({detail})" if detail else student.name

    aptitudes = [
        (name(student), *(names[value] for value in change.fields["aptitude"]))
        for student, change in changes.items()
        if change.fields.get("aptitude", ("",))[0]
    ]
    return {
        "counts": plan.count(),
        "updated_student_count": sum(student.id is not None for student in changes),
        "former_student_count": sum(not each.id and "left_on" in changes[each].fields for each in changes),
        "left_out_count": len(plan.matches.left_out - plan.erased),
        "has_only_fits": bool(plan.matches.find_only_fits()),
        "has_tests": any(
            plan.book.sheets[table.sheet].rows[row][column.index] != ""
            for table in plan.book.tables
            for tests in pick_tests(table)
            for column in tests.columns_of(Role.MARK)
            for row in table.rows
        ),
        "periods": [
            period.label({year for person in plan.matches.students for year in person.entrances})
            for period in sorted({period for _student, period in plan.marks})
        ],
        "has_numbered": any(person.is_numbered for person in plan.matches.students),
        "changed_marks": [
            (name(student), names[subject], period.label(student.entrances), show_mark(old), show_mark(new))
            for student, period, subject, old, new in plan.changed_marks[:MOST_LISTED]
        ],
        "changed_aptitudes": aptitudes[:MOST_LISTED],
        "changed_aptitude_count": len(aptitudes),
        "new_classes": [
            f"{name} ({year_label(year)})" for year, name in sorted(plan.new_classes) if not is_whole_grade(name)
        ],
        "new_subjects": [
            names[key] if scale == plan.school.top_mark else f"{names[key]} (0–{show_mark(scale)})"
            for key, scale in plan.new_subjects.items()
        ],
        "withheld": Counter(map(say, plan.withheld.values())).most_common(10),
        "withheld_subjects": [names[key] for key in sorted(plan.withheld_subjects)],
        "open_doubt_count": len(plan.matches.open_doubts),
    }


def _describe_problems(plan: GradebookPlan, draft: Draft) -> dict[str, Any]:
    def describe(problem: SheetProblem) -> dict[str, Any]:
        label = draft.sheet_labels[problem.sheet] if problem.sheet is not None else ""
        return {"problem": problem, "sheet": label, "name": student_names.get((problem.sheet, problem.row)) or ""}

    errors = plan.errors
    bad_cells = [] if plan.has_wrong_scale else [problem for problem in errors if problem.cell]
    student_names: dict[tuple[int | None, int | None], str | None] = {
        (table.sheet, record.row): record.name for table in plan.book.tables if bad_cells for record in table.records
    }
    warnings = [problem for problem in plan.problems if problem.severity == "warning"]
    return {
        "obstacles": [describe(problem) for problem in errors if not problem.cell][:MOST_LISTED],
        "bad_cells": list(map(describe, bad_cells[:MOST_LISTED])),
        "bad_cell_count": len(bad_cells),
        "warnings": list(map(describe, warnings[:MOST_LISTED])),
        "warning_count": len(warnings),
        "fixed_cell_count": len(draft.corrections.cells),
    }


def _describe_table(request: UserRequest, plan: GradebookPlan, draft: Draft, names: SubjectNames) -> dict[str, Any]:
    tables = plan.book.tables
    if not tables:
        return {}
    by_key = {each.key: each for each in tables}
    table = by_key[FilterForm(request.GET).choose("table", "", dict.fromkeys(by_key, ""))]
    page = paginate(request, table.rows)
    error_counts = Counter(problem.sheet for problem in plan.errors)
    tables_in_sheet = Counter(each.sheet for each in tables)

    def label(each: SheetTable) -> str:
        sheet = draft.sheet_labels[each.sheet]
        return (
            f"{sheet} · {each.context.get('class_name', each.rows[0] + 1)}"
            if tables_in_sheet[each.sheet] > 1
            else sheet
        )

    return {
        "table": table,
        "table_label": label(table),
        "tabs": [(each.key, label(each), error_counts[each.sheet]) for each in tables],
        "facts": describe_context(table, names),
        "has_no_marks": not (table.columns_of(Role.MARK) or table.lists_other_things)
        and any(c.is_numeric for c in table.columns_of(Role.UNKNOWN)),
        "columns": list(describe_columns(table, names, draft.school.top_mark)),
        "page": page,
        "rows": draw_rows(plan, table, list(page)),
    }

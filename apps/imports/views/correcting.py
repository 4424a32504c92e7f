from django.http import Http404, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from apps.imports.drafts import choices_for, read_draft, store_sheets
from apps.imports.flow import changing, load_sheets, with_draft
from apps.imports.flow.drafts import digest_national_id
from apps.imports.forms import ColumnForm, ContextForm, subject_suggestions
from apps.imports.gradebook import ColumnChoice, Table
from apps.imports.gradebook.national_ids import mask_text
from apps.imports.models import GRADEBOOK, Draft
from apps.imports.preview.grid import show_cell
from apps.imports.preview.plan import make_plan
from apps.imports.preview.suggested_columns import suggest_choices
from apps.schools.access import STAFF, StaffRequest, allow
from apps.sheets import Sheet, cell_text, column_letters
from apps.ui.pages import render_page

SHOWN_ROWS = 25
SHOWN_COLUMNS = 12


@allow(*STAFF)
@require_POST
@with_draft(GRADEBOOK)
def cells(request: StaffRequest, draft: Draft) -> HttpResponse:
    plan = make_plan(draft, read_draft(draft, load_sheets(draft)), request.user)
    skipped = request.POST.get("skip")
    with changing(draft):
        fixes = draft.corrections.setdefault("cells", {})
        for address in (problem.address for problem in plan.errors if problem.cell):
            if typed := cell_text(request.POST.get(address, ""))[:200]:
                fixes[address] = mask_text(typed, digest_national_id)
            if skipped == address or (skipped == "all" and not typed):
                fixes[address] = ""
        if "restore" in request.POST:
            fixes.clear()
    return redirect(draft.upload)


@allow(*STAFF)
@with_draft(GRADEBOOK)
def sheet(request: StaffRequest, draft: Draft, index: int) -> HttpResponse:
    """Choose a sheet's header row, or leave the sheet out."""
    sheets = load_sheets(draft)
    if index >= len(sheets):
        raise Http404
    rows = sheets[index].rows
    shown = [row for row, cells in enumerate(rows[:1000]) if cells.count("") < len(cells)][:SHOWN_ROWS]
    if request.method == "POST":
        with changing(draft):
            draft.corrections.setdefault("use_sheets", {})[str(index)] = "leave_out" not in request.POST
            if (chosen := request.POST.get("header", "")) in map(str, [-1, *shown]) and "leave_out" not in request.POST:
                draft.corrections.setdefault("header_rows", {})[str(index)] = int(chosen)
                # A layout, even with no choices, is what makes the reader take this row for the header next time.
                if found := _first_table(draft, sheets, index):
                    _choose(draft, found, {})
        return redirect(draft.upload)
    found = _first_table(draft, sheets, index)
    context = {
        "upload": draft.upload,
        "label": draft.sheet_labels[index],
        "header": found.main_row if found else None,
        "letters": [column_letters(column) for column in range(min(SHOWN_COLUMNS, len(rows[0]) if rows else 0))],
        "rows": [(row, list(map(show_cell, rows[row][:SHOWN_COLUMNS]))) for row in shown],
    }
    return render_page(request, "imports/sheet.html", context)


@allow(*STAFF)
@with_draft(GRADEBOOK)
def table(request: StaffRequest, draft: Draft, key: str) -> HttpResponse:
    """Correct a table's class, period and columns."""
    sheets = load_sheets(draft)
    tables = read_draft(draft, sheets).tables
    found = next((each for each in tables if each.key == key), None)
    if found is None:
        return redirect(draft.upload)
    back = f"{draft.upload.get_absolute_url()}?table={key}"
    if "suggest" in request.POST:
        with changing(draft):
            _choose(draft, found, suggest_choices(found, sheets[found.sheet], request.school.top_mark))
        return redirect(back)

    data = request.POST if request.method == "POST" else None
    names = subject_suggestions(request.school)
    about = ContextForm(data, draft, found, tables, names)
    columns = [ColumnForm(data, column, names) for column in found.columns]
    if all([form.is_valid() for form in (about, *columns)]):  # noqa: C419 (every form shows its errors)
        with changing(draft, "cells"):
            about.save()
            if choices := {str(form.column.index): form.choice for form in columns if form.has_changed()}:
                _choose(draft, found, choices)
                store_sheets(draft, sheets)
        return redirect(back)
    rows = [sheets[found.sheet].rows[row] for row in found.rows[:3]]
    context = {
        "upload": draft.upload,
        "table": found,
        "label": draft.sheet_labels[found.sheet],
        "about": about,
        "columns": [
            (form, column_letters(form.column.index), [show_cell(row[form.column.index]) for row in rows])
            for form in columns
        ],
        "subjects": names.values(),
    }
    return render_page(request, "imports/table.html", context)


def _first_table(draft: Draft, sheets: list[Sheet], index: int) -> Table | None:
    return next((each for each in read_draft(draft, sheets).tables if each.sheet == index), None)


def _choose(draft: Draft, found: Table, choices: dict[str, ColumnChoice]) -> None:
    draft.corrections.setdefault("layouts", {})[found.layout] = choices_for(draft, found.layout) | choices

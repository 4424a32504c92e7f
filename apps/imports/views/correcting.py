from django.http import Http404, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from apps.imports.drafts import hash_chosen_ids, read_draft
from apps.imports.flow import changing, load_sheets, with_draft
from apps.imports.forms import CellFixesForm, ColumnForm, ContextForm, HeaderRowForm, column_fields, subject_suggestions
from apps.imports.gradebook.columns import suggest_choices
from apps.imports.gradebook.parts import SheetTable
from apps.imports.models import Draft
from apps.imports.preview.grid import show_cell
from apps.imports.preview.plan import make_plan
from apps.schools.access import STAFF, StaffRequest, allow
from apps.sheets import column_letters
from apps.ui.pages import render_page

SHOWN_ROWS = 25
SHOWN_COLUMNS = 12


@allow(*STAFF)
@require_POST
@with_draft
def cells(request: StaffRequest, draft: Draft) -> HttpResponse:
    errors = make_plan(draft, read_draft(draft), request.user).errors
    fixes = CellFixesForm(request.POST, [problem.address for problem in errors if problem.cell]).read_fixes()
    with changing(draft):
        draft.corrections.cells = {} if "restore" in request.POST else draft.corrections.cells | fixes
    return redirect(draft.upload)


@allow(*STAFF)
@with_draft
def sheet(request: StaffRequest, draft: Draft, index: int) -> HttpResponse:
    """Choose a sheet's header row, or leave the sheet out."""
    sheets = load_sheets(draft)
    if index >= len(sheets):
        raise Http404
    rows = sheets[index].rows
    shown = [row for row, cells in enumerate(rows[:1000]) if cells.count("") < len(cells)][:SHOWN_ROWS]
    form = HeaderRowForm(request.POST if request.method == "POST" else None, shown)
    if form.is_valid():
        with changing(draft):
            is_used = draft.corrections.use_sheets[index] = "leave_out" not in request.POST
            if is_used and form.cleaned_data["header"] is not None:
                draft.corrections.header_rows[index] = form.cleaned_data["header"]
                # A layout, even with no choices, is what makes the reader take this row for the header next time.
                if found := _first_table(draft, index):
                    draft.corrections.layouts.setdefault(found.layout, {})
        return redirect(draft.upload)
    found = _first_table(draft, index)
    context = {
        "upload": draft.upload,
        "label": draft.sheet_labels[index],
        "header": found.main_row if found else None,
        "letters": [column_letters(column) for column in range(min(SHOWN_COLUMNS, len(rows[0]) if rows else 0))],
        "rows": [(row, list(map(show_cell, rows[row][:SHOWN_COLUMNS]))) for row in shown],
    }
    return render_page(request, "imports/sheet.html", context)


@allow(*STAFF)
@with_draft
def table(request: StaffRequest, draft: Draft, key: str) -> HttpResponse:
    """Correct a table's class, period and columns."""
    book = read_draft(draft)
    found = next((each for each in book.tables if each.key == key), None)
    if found is None:
        return redirect(draft.upload)
    back = f"{draft.upload.get_absolute_url()}?table={key}"
    if "suggest" in request.POST:
        suggested = suggest_choices(found, book.sheets[found.sheet], request.school.top_mark)
        with changing(draft):
            draft.corrections.layouts.setdefault(found.layout, {}).update(suggested)
        return redirect(back)

    data = request.POST if request.method == "POST" else None
    names = subject_suggestions(request.school)
    about = ContextForm(data, draft, found, book.tables, names)
    fields = column_fields(names)
    columns = [ColumnForm(data, column, fields) for column in found.columns]
    if all([form.is_valid() for form in (about, *columns)]):  # noqa: C419 (every form shows its errors)
        with changing(draft, "cells"):
            about.save()
            if choices := {form.column.index: form.choice for form in columns if form.has_changed()}:
                draft.corrections.layouts.setdefault(found.layout, {}).update(choices)
                hash_chosen_ids(draft)
        return redirect(back)
    rows = [book.sheets[found.sheet].rows[row] for row in found.rows[:3]]
    context = {
        "upload": draft.upload,
        "table": found,
        "label": draft.sheet_labels[found.sheet],
        "about": about,
        "columns": [
            (
                form,
                column_letters(form.column.index),
                form.column.header,
                [show_cell(row[form.column.index]) for row in rows],
            )
            for form in columns
        ],
        "subjects": names.values(),
    }
    return render_page(request, "imports/table.html", context)


def _first_table(draft: Draft, index: int) -> SheetTable | None:
    return next((each for each in read_draft(draft).tables if each.sheet == index), None)

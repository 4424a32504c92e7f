"""Which of the corrections made to earlier files with the same header hold for this one."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from apps.core.messages import Message
from apps.imports.gradebook.parts import ColumnChoice, Context, Gradebook, Question, SheetColumn, SheetProblem
from apps.sheets import Role, column_letters

_UNSAID = {"subject": None, "part": None, "term": None, "years_later": 0}


def recall_choices(
    book: Gradebook, sheet: int, layout: str, columns: Sequence[SheetColumn], context: Context
) -> dict[int, ColumnChoice]:
    """Besides this file's own. One that would overrule a heading of marks may have been true of one file only."""
    own, earlier = book.corrections.layouts.get(layout, {}), book.remembered.get(layout, {})
    unsaid = _find_unsaid([(earlier | own).get(column.index, column) for column in columns], context)
    choices = {
        column.index: replace(earlier[column.index], **{k: v for k, v in unsaid.items() if not getattr(column, k)})
        for column in columns
        if column.index in earlier.keys() - own.keys()
    }
    if doubted := [
        column for column in columns if column.index in choices and _overrules(choices[column.index], column)
    ]:
        text = Message(
            "An earlier file with this header was corrected in these columns: {columns}. Does that hold for this file?",
            columns=", ".join(f"{column_letters(column.index)} ({column.header[:60]})" for column in doubted),
        )
        options = {
            "yes": Message("Yes, read them as the table below shows"),
            "no": Message("No, go by their headings and forget that correction"),
        }
        if book.ask(Question(f"as-before:{layout}", text, options, sheet)) == "no":
            for column in doubted:
                del choices[column.index]
    if corrected := [each.index for each in columns if each.index in choices and _differs(choices[each.index], each)]:
        letters = ", ".join(map(column_letters, corrected))
        note = Message("Read as corrected in an earlier file with this header: columns {columns}.", columns=letters)
        book.problems.append(SheetProblem("warning", note, sheet))
    return choices


def _find_unsaid(columns: Sequence[ColumnChoice | SheetColumn], context: Context) -> Mapping[str, object]:
    """A subject or period that tells no two columns apart was said of a file, not of its header. Titles come first."""
    marks = [column for column in columns if column.role is Role.MARK and not column.joins]
    values = {name: {getattr(column, name) for column in marks} for name in _UNSAID}
    values["subject"] = set() if "subject" in context else values["subject"] - {None}
    return {name: blank for name, blank in _UNSAID.items() if len(values[name]) <= 1}


def _overrules(choice: ColumnChoice, column: SheetColumn) -> bool:
    """National IDs are never asked about, since no answer may leave them in the clear."""
    return _differs(choice, column) and column.role is Role.MARK and choice.role is not Role.NATIONAL_ID


def _differs(choice: ColumnChoice, column: SheetColumn) -> bool:
    return any(getattr(choice, name) != getattr(column, name) for name in ("role", "joins", *_UNSAID))

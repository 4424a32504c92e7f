"""Marks as people read and type them."""

from django.utils.formats import number_format
from django.utils.translation import gettext, pgettext_lazy

from apps.students.marks import Mark
from apps.vietnamese import fold

_NAMES = {
    "pass": pgettext_lazy("mark", "Pass"),
    "fail": pgettext_lazy("mark", "Fail"),
    "exempt": pgettext_lazy("mark", "Exempt"),
}
_TYPED = {
    **dict.fromkeys(["d", "dat", "pass"], "pass"),
    **dict.fromkeys(["cd", "chua dat", "fail"], "fail"),
    **dict.fromkeys(["m", "mien", "exempt"], "exempt"),
    **{fold(level): level for level in ("G", "K", "TB", "Y", "Kém")},
}


def show_mark(mark: Mark | None) -> str:
    if mark is None:
        return gettext("no mark")
    return str(_NAMES.get(mark, mark)) if isinstance(mark, str) else number_format(f"{mark:.10g}")


def read_word_mark(text: str) -> str | None:
    return _TYPED.get(fold(text))

"""What pages call the things that the reader finds."""

from django.utils.translation import gettext as _
from django.utils.translation import ngettext, pgettext

from apps.core.periods import Kind, Term
from apps.imports.gradebook.parts import ADMISSION, Part
from apps.sheets import Role


def role_labels() -> dict[str, str]:
    return {
        Role.IGNORED: _("Left out"),
        Role.MARK: _("Marks"),
        Role.LABEL: _("Aptitude"),
        Role.NAME: _("Full name"),
        Role.FAMILY_NAME: _("Family name"),
        Role.MIDDLE_NAME: _("Middle name"),
        Role.GIVEN_NAME: _("Given name"),
        Role.CODE: _("Student code"),
        Role.NATIONAL_ID: _("National ID (not stored)"),
        Role.BIRTH_DATE: _("Date of birth"),
        Role.GENDER: _("Gender"),
        Role.GRADE: _("Grade"),
        Role.CLASS: _("Class"),
        Role.YEAR: _("School year"),
        Role.TERM: _("Term"),
        Role.KIND: _("Kind of marks"),
        Role.SUBJECT: _("Subject"),
        Role.SCHOOL: _("School"),
        Role.CANDIDATE: _("Candidate number"),
        Role.FORMER_SCHOOL: _("Former school"),
        Role.TOTAL: _("Entrance score"),
        Role.ROW_NUMBER: _("Row number"),
    }


def part_labels() -> dict[str, str]:
    return {
        Part.REGULAR: pgettext("mark", "Regular"),
        Part.MIDTERM: pgettext("mark", "Mid-term"),
        Part.FINAL: pgettext("mark", "Final"),
        Part.AVERAGE: pgettext("mark", "Average"),
    }


def join_labels() -> dict[str, str]:
    """Of a column that is a piece of one test."""
    return {"sum": _("Add to the marks before it"), "mean": _("Average with the marks before it")}


def term_label(term: str) -> str:
    """Also of a history's third term and those after it."""
    return Term(term).label if term in tuple(Term) else _("Term %(number)s") % {"number": term}


def kind_labels() -> dict[str, str]:
    return {kind.value: kind.label for kind in Kind} | {ADMISSION: _("Admission list")}


def describe_years_later(years: int) -> str:
    if years > 0:
        return ngettext("%(count)s year later", "%(count)s years later", years) % {"count": years}
    if years < 0:
        return ngettext("%(count)s year earlier", "%(count)s years earlier", -years) % {"count": -years}
    return ""

"""The forms in which people say what a file does not, and correct what was read."""

import re
from collections.abc import Iterable
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from apps.core.periods import LONGEST_EXAM_NAME, Kind, Period, Term, year_label
from apps.core.vietnamese import squeeze
from apps.imports.gradebook import Column, ColumnChoice, Context, History, Question, Role, Table
from apps.imports.gradebook.history import LOWEST_GRADE
from apps.imports.gradebook.parts import Cohort
from apps.imports.gradebook.titles import read_sheet_name, tidy_class
from apps.imports.models import Draft
from apps.imports.preview.labels import join_labels, kind_labels, part_labels, role_labels
from apps.imports.preview.plan import GradebookPlan
from apps.schools.models import School
from apps.students.models import ReportCard
from apps.students.subjects.aliases import find_subject, index_subjects
from apps.students.subjects.catalogue import LAST_GRADE, SUBJECTS
from apps.students.subjects.names import SubjectNames, subject_names
from apps.ui.forms import NameField, NumberField, choices_of
from apps.ui.pages import say

YEARS_BACK = 12
MOST_YEARS_APART = 6
MOST_QUESTIONS = 10  # at a time
EVERY_ROW = "*"
SCHOOL_LEVELS = ("truong", "thcs", "thpt")


def subject_suggestions(school: School) -> SubjectNames:
    """The school's subjects and the national ones, in the reader's language."""
    names = subject_names(school)
    return SubjectNames({key: names[key] for key in (*SUBJECTS, *names)})


class SubjectField(NameField):
    """A subject's name or abbreviation gives its key. Any other name makes a subject of the school's own."""

    def __init__(self, names: SubjectNames, **options: Any) -> None:
        super().__init__(max_length=80, widget=forms.TextInput({"list": "subjects", "placeholder": " "}), **options)
        self.names = names

    def prepare_value(self, value: Any) -> Any:
        return self.names[value] if value else value

    def to_python(self, value: Any) -> str:
        name = super().to_python(value)
        return name and (find_subject(name, index_subjects(self.names)) or name)


class ClassField(NameField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=30, widget=forms.TextInput({"list": "classes", "placeholder": "9A1"}), **options)

    def to_python(self, value: Any) -> str:
        return tidy_class(super().to_python(value))


def _first_year_field(cohort: Cohort, this_year: int, label: str) -> forms.Field:
    def describe(first: int) -> str:
        last = Period(first + cohort.years - 1, cohort.last_term)
        return _("%(year)s (ends with %(last)s)") % {"year": year_label(first), "last": last}

    latest = this_year - cohort.years + 1
    return forms.TypedChoiceField(
        label=label,
        choices=[(year, describe(year)) for year in range(latest, latest - YEARS_BACK, -1)],
        coerce=int,
        initial=latest if cohort.last_term == Term.FIRST else latest - 1,
        widget=forms.Select({"class": "wide"}),
    )


def scale_field(**options: Any) -> NumberField:
    return NumberField(label=_("Highest mark"), min_value=1, max_value=1000, **options)


def exam_field(**options: Any) -> NameField:
    widget = forms.TextInput({"list": "exams", "class": "wide", "placeholder": _("Quality survey, October")})
    return NameField(max_length=LONGEST_EXAM_NAME, widget=widget, **options)


def context_fields(school: School, names: SubjectNames, also_year: str | None = None) -> dict[str, forms.Field]:
    years = [year_label(year) for year in range(school.year + 1, school.year - YEARS_BACK, -1)]
    return {
        "class_name": ClassField(label=_("Class")),
        "year": forms.ChoiceField(
            label=_("School year"), choices=_or_none((y, y) for y in dict.fromkeys([*years, also_year or years[0]]))
        ),
        "term": forms.ChoiceField(label=_("Term"), choices=_or_none(choices_of(Term))),
        "kind": forms.ChoiceField(label=_("Kind of marks"), choices=_or_none(kind_labels().items())),
        "subject": SubjectField(names, label=_("Subject")),
    }


class QuestionsForm(forms.Form):
    """Only what the file leaves unsaid. A class is asked for each table, and the rest once for all that lack it."""

    def __init__(self, data: Any, draft: Draft, plan: GradebookPlan) -> None:
        super().__init__(data)
        self.draft, self.plan = draft, plan
        self.title, self.lead = _("The file does not say"), ""
        self.history = next((each for each in plan.book.questions if isinstance(each, History)), None)
        # Their answers can change what is missing, and whether the file is a history at all.
        self.asked = [each for each in plan.book.questions if isinstance(each, Question)][:MOST_QUESTIONS]
        if self.asked:
            self.title, self.history = _("Before going on"), None
            self.fields = {question.key: self._make_field(question) for question in self.asked}
        elif self.history:
            self._ask_when_history_starts(self.history)
        else:
            self._ask_what_is_missing()

    def _make_field(self, question: Question) -> forms.Field:
        example, about = question.example, ""
        if question.sheet is not None:
            about = _("Sheet “%(sheet)s”") % {"sheet": self.draft.sheet_labels[question.sheet]}
        if example:
            about += f", {example.cell}: {say(example.message)}"
        texts: dict[str, Any] = {"label": say(question.text), "label_suffix": "", "help_text": about}
        if not question.options:
            return exam_field(initial=question.suggestion, **texts)
        choices = [(answer, say(option)) for answer, option in question.options.items()]
        return forms.ChoiceField(choices=choices, widget=forms.RadioSelect, **texts)

    @property
    def exam_names(self) -> Iterable[str]:
        """So that one exam's files, a subject at a time, get one name."""
        cards = ReportCard.objects.filter(kind=Kind.EXTERNAL).exclude(exam="")
        is_asked = any(not question.options for question in self.asked)
        return cards.order_by("exam").values_list("exam", flat=True).distinct() if is_asked else ()

    def _ask_when_history_starts(self, history: History) -> None:
        school = self.draft.school
        self.title = (
            _("The file's first term is term 1 of which grade and year?")
            if history.counts_terms
            else _("In which year were these students in grade %(grade)s?") % {"grade": history.first_grade}
        )
        years = max(cohort.years for cohort in history.cohorts)
        self.lead = ngettext(
            "The file holds %(count)s school year of marks.",
            "The file holds %(count)s school years of marks.",
            years,
        ) % {"count": years}
        if not history.first_grade:
            firsts = range(1, max(LAST_GRADE + 2 - years, 2))
            usual = school.grades[0] if school.grades[0] in firsts else min(LOWEST_GRADE, firsts[-1])
            self.fields["first_grade"] = forms.TypedChoiceField(
                label=_("Grade"), choices=[(grade, grade) for grade in firsts], coerce=int, initial=usual
            )
        for cohort in history.cohorts:
            table = cohort.tables[0]
            name = "first_year" if cohort is history.cohorts[0] else f"first_year-{table.key}"
            sheet = f" · {self.draft.sheet_labels[table.sheet]}" if len(history.cohorts) > 1 else ""
            self.fields[name] = _first_year_field(cohort, school.year, _("School year") + sheet)
        if any(cohort.ends_apart for cohort in history.cohorts):
            self.fields["ends_together"] = forms.TypedChoiceField(
                label=_("Some students have fewer years of marks. Why?"),
                choices=[
                    ("younger", _("They are younger, and everyone's marks end in the same year")),
                    ("left", _("They began in the same year as the others, and their marks stop early")),
                ],
                coerce=lambda answer: answer == "younger",
                widget=forms.RadioSelect,
            )

    def _ask_what_is_missing(self) -> None:
        draft, plan, school = self.draft, self.plan, self.draft.school
        names = subject_suggestions(school)
        if plan.own_school is None:
            self._ask_for_school()
        for name in ("year", "term", "kind", "subject"):
            if name in plan.missing:
                self.fields[name] = context_fields(school, names)[name]
        hints = _read_file_name(draft.upload.file_names) if ", " not in draft.upload.file_names else Context()
        # Marks by candidate number may be of any exam, so no kind is offered as the likely one.
        is_exam = any(table.columns_of(Role.CANDIDATE) for table in plan.missing.get("kind", []))
        self.initial = {"year": school.year_label, "kind": None if is_exam else Kind.AVERAGE, **hints}
        if "term" in self.fields and "kind" in self.fields:
            self.fields["term"].required = False
        self._ask_for_other_subjects(plan.missing.get("subject", []), names)
        tables = plan.missing.get("class_name", [])
        for table in tables:
            label = _("Class of “%(sheet)s”") % {"sheet": draft.sheet_labels[table.sheet]}
            field = ClassField(label=label if len(plan.book.tables) > 1 else _("Class"), required=False)
            if len(tables) > 1:
                field.initial = _read_file_name(draft.sheet_labels[table.sheet]).get("class_name")
            else:
                field.initial = hints.get("class_name")
            self.fields[f"class-{table.key}"] = field
        if plan.suggested_scale:
            self.fields["scale"] = scale_field(initial=plan.suggested_scale)
        if plan.needs_grade:
            grades = [(grade, grade) for grade in range(1, 13)]
            first = 10 if 10 in school.grades else school.grades[0]
            self.fields["grade"] = forms.TypedChoiceField(label=_("Grade"), choices=grades, coerce=int, initial=first)

    def _ask_for_other_subjects(self, tables: list[Table], names: SubjectNames) -> None:
        """A sheet for each class is one teacher's subject. Other sheets may each be a subject of their own."""
        classes = {table.context.get("class_name") for table in tables} - {None}
        if len(tables) < 2 or len(classes) == len(tables):
            return
        for table in tables:
            label = _("Subject of “%(sheet)s”") % {"sheet": self.draft.sheet_labels[table.sheet]}
            if table is tables[0]:
                self.fields["subject"].label = label
            else:
                field = self.fields[f"subject-{table.key}"] = SubjectField(names, label=label, required=False)
                field.widget.attrs["placeholder"] = _("The same as the first")

    def save(self) -> None:
        said, corrections = self.cleaned_data, self.draft.corrections
        for question in self.asked:
            question.note_answer(said[question.key], corrections)
        if self.history:
            corrections["history"] = {
                "grade": self.history.first_grade or said["first_grade"],
                "year": said["first_year"],
                "other_years": {
                    each.tables[0].key: said[f"first_year-{each.tables[0].key}"] for each in self.history.cohorts[1:]
                },
                "ends_together": said.get("ends_together", False),
            }
        for name, tables in self.plan.missing.items():
            for table in tables:
                if value := said.get(f"{name.removesuffix('_name')}-{table.key}") or said.get(name):
                    corrections.setdefault("tables", {}).setdefault(table.key, {})[name] = value
        if "scale" in said:
            corrections["scale"] = said["scale"]
        if "grade" in said:
            self.draft.answers["grade"] = said["grade"]
        if "school" in said:
            self.draft.answers["school"] = "" if said["school"] == EVERY_ROW else said["school"]

    def _ask_for_school(self) -> None:
        def core(name: str) -> str:
            return squeeze(" ".join(word for word in name.split() if squeeze(word) not in SCHOOL_LEVELS))

        schools = sorted(self.plan.schools.items())
        choices = [(name, f"{name} ({count})") for name, count in schools] + [(EVERY_ROW, _("Every row is ours"))]
        self.fields["school"] = forms.ChoiceField(
            label=_("Which is your school?"),
            choices=_or_none(choices),
            initial=next((name for name, _count in schools if core(name) == core(self.draft.school.name)), None),
        )


class ContextForm(forms.Form):
    """A table's class, period and kind."""

    def __init__(self, data: Any, draft: Draft, table: Table, tables: list[Table], names: SubjectNames) -> None:
        super().__init__(data, initial=dict(table.context))
        self.draft, self.table, self.tables = draft, table, tables
        self.fields = context_fields(draft.school, names, table.context.get("year"))
        for name, role in (("class_name", Role.CLASS), ("year", Role.YEAR), ("term", Role.TERM), ("kind", Role.KIND)):
            if table.columns_of(role):
                self.fields[name].help_text = _("Used only where its column is blank.")
        if all(column.subject for column in table.columns_of(Role.MARK)):
            del self.fields["subject"]
        if "exam" in table.context:
            self.fields["exam"] = exam_field(label=_("Name of the exam"))
        for field in self.fields.values():
            field.required = False
        if len(tables) > 1:
            label = _("Use this year, term and kind for every sheet")
            self.fields["for_all"] = forms.BooleanField(label=label, required=False)

    def save(self) -> None:
        said = {name: value for name, value in self.cleaned_data.items() if value and name != "for_all"}
        told = self.draft.corrections.setdefault("tables", {})
        for table in self.tables:
            if table is self.table:
                told.setdefault(table.key, {}).update({name: said[name] for name in self.changed_data if name in said})
            elif self.cleaned_data["for_all"]:
                told.setdefault(table.key, {}).update({n: said[n] for n in ("year", "term", "kind") if n in said})


class ColumnForm(forms.Form):
    def __init__(self, data: Any, column: Column, names: SubjectNames) -> None:
        is_mark = column.role is Role.MARK
        initial: dict[str, Any] = {
            "role": Role.IGNORED if column.role is Role.UNKNOWN else column.role,
            "years_later": 0,
        }
        if is_mark:
            initial |= {name: getattr(column, name) for name in ("subject", "part", "term", "years_later", "scale")}
            initial["part"] = column.joins or column.part
        super().__init__(data, prefix=f"column{column.index}", initial=initial)
        self.column = column
        apart = range(-MOST_YEARS_APART, MOST_YEARS_APART + 1)
        parts = part_labels() | join_labels()
        self.fields = {
            "role": forms.ChoiceField(label=_("What it is"), choices=list(role_labels().items())),
            "subject": SubjectField(names, label=_("Subject"), required=False),
            "part": forms.ChoiceField(label=_("Which mark"), choices=_or_none(parts.items()), required=False),
            "term": forms.ChoiceField(label=_("Term"), choices=_or_none(choices_of(Term)), required=False),
            "years_later": forms.TypedChoiceField(
                label=_("School year"),
                choices=[(years, describe_years_later(years) or "—") for years in apart],
                coerce=int,
            ),
            "scale": scale_field(required=False),
        }
        # A scale that is only the default is a hint, so that answering the question about the scale still changes it.
        if is_mark and not column.has_own_scale:
            self.fields["scale"].widget.attrs["placeholder"] = f"{initial.pop('scale'):g}"
        for field in self.fields.values():
            field.widget.attrs["aria-label"] = f"{column.header}: {field.label}"

    @property
    def choice(self) -> ColumnChoice:
        said = self.cleaned_data
        # Naming a subject is enough to say that a column holds marks.
        is_mark = said["role"] == Role.MARK or ("role" not in self.changed_data and bool(said["subject"]))
        if not is_mark:
            return {"role": said["role"]}
        choice: Any = {name: value for name, value in said.items() if value} | {"role": Role.MARK}
        if said["part"] in join_labels():
            choice["joins"] = choice.pop("part")
        return choice


def describe_years_later(years: int) -> str:
    if years > 0:
        return ngettext("%(count)s year later", "%(count)s years later", years) % {"count": years}
    if years < 0:
        return ngettext("%(count)s year earlier", "%(count)s years earlier", -years) % {"count": -years}
    return ""


def _read_file_name(name: str) -> Context:
    """Files are copied and renamed too freely for this to be more than a suggested answer."""
    return read_sheet_name(re.sub(r"\.[a-z]{3,4}\b", "", name), index_subjects({}))


def _or_none(choices: Iterable[tuple[Any, Any]]) -> list[tuple[Any, Any]]:
    return [("", "—"), *choices]

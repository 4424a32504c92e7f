"""What the preview asks: first the reader's questions, then when a history starts, then what the file does not say."""

import re
from collections.abc import Iterable
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from apps.core.periods import Kind, Period, Term, year_label
from apps.imports.forms import (
    YEARS_BACK,
    ClassField,
    SubjectField,
    context_fields,
    exam_field,
    or_none,
    scale_field,
    subject_suggestions,
)
from apps.imports.gradebook.history import LOWEST_GRADE
from apps.imports.gradebook.parts import (
    Cohort,
    Context,
    HistoryStart,
    Question,
    SheetTable,
    UndatedHistory,
)
from apps.imports.gradebook.titles import read_sheet_name
from apps.imports.models import Draft, GradebookAnswers
from apps.imports.preview.plan import GradebookPlan
from apps.schools.models import School
from apps.schools.school_names import loose_key
from apps.sheets import Role
from apps.students.models import ReportCard
from apps.students.subjects.aliases import index_subjects
from apps.students.subjects.catalogue import LAST_GRADE
from apps.students.subjects.names import SubjectNames
from apps.ui.pages import say

MOST_QUESTIONS = 10  # at a time
EVERY_ROW = "*"


def next_questions(data: Any, draft: Draft, plan: GradebookPlan) -> "ReaderForm | HistoryForm | MissingForm":
    """Each form's answers can change what the next has to ask."""
    if asked := [each for each in plan.book.questions if isinstance(each, Question)]:
        return ReaderForm(data, draft, asked[:MOST_QUESTIONS])
    history = next((each for each in plan.book.questions if isinstance(each, UndatedHistory)), None)
    return HistoryForm(data, draft, history) if history else MissingForm(data, draft, plan)


class ReaderForm(forms.Form):
    def __init__(self, data: Any, draft: Draft, asked: list[Question]) -> None:
        super().__init__(data)
        self.draft, self.asked, self.title = draft, asked, _("Before going on")
        self.fields = {question.key: self._make_field(question) for question in asked}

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

    def save(self, _answers: GradebookAnswers) -> None:
        for question in self.asked:
            question.note_answer(self.cleaned_data[question.key], self.draft.corrections)


class HistoryForm(forms.Form):
    def __init__(self, data: Any, draft: Draft, history: UndatedHistory) -> None:
        super().__init__(data)
        self.draft, self.history, school = draft, history, draft.school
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

    def save(self, _answers: GradebookAnswers) -> None:
        said, others = self.cleaned_data, [each.tables[0].key for each in self.history.cohorts[1:]]
        self.draft.corrections.history = HistoryStart(
            grade=self.history.first_grade or said["first_grade"],
            year=said["first_year"],
            other_years={key: said[f"first_year-{key}"] for key in others},
            ends_together=said.get("ends_together", False),
        )


class MissingForm(forms.Form):
    """A class is asked for each table, and the rest once for all that lack it."""

    def __init__(self, data: Any, draft: Draft, plan: GradebookPlan) -> None:
        super().__init__(data)
        self.draft, self.plan, self.title, school = draft, plan, _("The file does not say"), draft.school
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

    def _ask_for_other_subjects(self, tables: list[SheetTable], names: SubjectNames) -> None:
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

    def save(self, answers: GradebookAnswers) -> None:
        said, corrections = self.cleaned_data, self.draft.corrections
        for name, tables in self.plan.missing.items():
            for table in tables:
                if value := said.get(f"{name.removesuffix('_name')}-{table.key}") or said.get(name):
                    corrections.tables.setdefault(table.key, {})[name] = value  # type: ignore[literal-required]
        corrections.scale = said.get("scale", corrections.scale)
        answers.grade = said.get("grade", answers.grade)
        if "school" in said:
            answers.school = "" if said["school"] == EVERY_ROW else said["school"]

    def _ask_for_school(self) -> None:
        own = self.draft.school

        def is_likely(name: str) -> bool:
            level, rest = loose_key(name, own.level)
            return rest == loose_key(own.name)[1] and own.level in (level, School.Level.BOTH)

        schools = sorted(self.plan.schools.items())
        choices = [(name, f"{name} ({count})") for name, count in schools] + [(EVERY_ROW, _("Every row is ours"))]
        self.fields["school"] = forms.ChoiceField(
            label=_("Which is your school?"),
            choices=or_none(choices),
            initial=next((name for name, _count in schools if is_likely(name)), None),
        )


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


def _read_file_name(name: str) -> Context:
    """Files are copied and renamed too freely for this to be more than a suggested answer."""
    return read_sheet_name(re.sub(r"\.[a-z]{3,4}\b", "", name), index_subjects({}))

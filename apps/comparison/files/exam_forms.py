"""What a department confirms about an exam list: its columns, which exam it is, its schools, and earlier lists."""

import re
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any, NamedTuple

import msgspec
from django import forms
from django.http import QueryDict
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.comparison.files.earlier_lists import WHOLE_LIST, EarlierList, find_exams
from apps.comparison.files.exam_sending import ENTRANCE_TITLE
from apps.comparison.files.exam_sums import ENTRANCE, GRADUATION, NO_GRADE, Outline, ReadingChoices, read_summer_exam
from apps.comparison.marks.selection import NAMES, grade_name
from apps.comparison.marks.small_groups import FEWEST
from apps.comparison.models import ExamList
from apps.core.documents import Document
from apps.core.periods import LONGEST_EXAM_NAME, Kind, Period, Term, year_label
from apps.core.vietnamese import fold
from apps.imports.gradebook.parts import ADMISSION
from apps.imports.preview.labels import kind_labels, role_labels
from apps.schools.models import Department, School
from apps.schools.school_names import Directory, find_level, guess_kind, name_key
from apps.schools.years import year_of_today
from apps.sheets import Role, column_letters
from apps.students.subjects.catalogue import SUBJECTS
from apps.ui.forms import NameField, NumberField, choices_of

YEARS_BACK = 10
ENTERED_GRADE = 10
# Never report averages, which only the school itself may set.
EXAM_KINDS = [Kind.EXTERNAL.value, Kind.FINAL.value, Kind.MIDTERM.value, ADMISSION]
OFFERED_ROLES = [Role.IGNORED, Role.SCHOOL, Role.NAME, Role.CANDIDATE, Role.CODE, Role.CLASS, Role.GRADE]


class NamedSchool(msgspec.Struct):
    name: str
    kind: str  # if it is new


class ExamDetails(Document):
    period: Period
    is_entrance: bool
    grade: int  # of the rows that give none, or of all in an entrance exam
    schools: dict[str, NamedSchool]  # by the file's name for each, without those that are left out
    is_sent: bool
    dropped: dict[str, list[str]] = {}  # of earlier lists, by `EarlierList.question`

    def grade_of(self, listed: int) -> int:
        return self.grade if self.is_entrance else listed or self.grade

    @property
    def admits(self) -> bool:
        """Whether its schools are those that the candidates entered."""
        return self.is_entrance and self.grade == ENTERED_GRADE

    def for_schools(self, schools: Iterable[School]) -> "ExamDetails":
        """By former school, the entrance exam ends grade 9. In grade 10, the admitting schools count the same marks."""
        levels = list({school.name: school.level for school in schools}.values())
        if not self.admits or levels.count(School.Level.LOWER) <= levels.count(School.Level.UPPER):
            return self
        period = Period(self.period.year - 1, Term.SECOND.value, self.period.kind, self.period.exam or ENTRANCE_TITLE)
        return msgspec.structs.replace(self, period=period, grade=ENTERED_GRADE - 1)


class ColumnsForm(forms.Form):
    top_mark = NumberField(label=_("Highest mark"), min_value=1, max_value=1000)

    def __init__(self, data: QueryDict | None, outline: Outline) -> None:
        super().__init__(data, initial={"top_mark": float(outline.reading.top_mark)})
        self.outline = outline
        roles = role_labels()
        options = {role.value: roles[role] for role in OFFERED_ROLES} | {ENTRANCE: _("Entrance mark")}
        options |= {key: NAMES[key] for key in SUBJECTS}
        for at, column in enumerate(outline.columns):
            own = (
                {column.meaning: roles.get(column.meaning, roles[Role.IGNORED])}
                if column.meaning not in options
                else {}
            )
            self.fields[f"column-{at}"] = forms.ChoiceField(
                label=f"{column_letters(column.index)} · {column.header}",
                choices=list((own | options).items()),
                initial=column.meaning,
            )
        for each in outline.questions:
            choices = [("", "–"), *dict(each.options).items()]
            self.fields[each.key] = forms.ChoiceField(label=each.text, label_suffix="", choices=choices, required=False)

    @property
    def layout(self) -> list[forms.BoundField]:
        return [*(self[f"column-{at}"] for at in range(len(self.outline.columns))), self["top_mark"]]

    @property
    def questions(self) -> list[forms.BoundField]:
        return [self[each.key] for each in self.outline.questions]

    def reading(self) -> ReadingChoices:
        said = ((column, self.cleaned_data[f"column-{at}"]) for at, column in enumerate(self.outline.columns))
        changed = {column.key: meaning for column, meaning in said if meaning != column.meaning}
        answers = {field.name: answer for field in self.questions if (answer := self.cleaned_data[field.name])}
        before, top_mark = self.outline.reading, self.cleaned_data["top_mark"]
        return ReadingChoices(meanings=before.meanings | changed, top_mark=top_mark, answers=before.answers | answers)


class ExamForm(forms.Form):
    kind = forms.ChoiceField(
        label=_("Kind of marks"), choices=lambda: [(key, kind_labels()[key]) for key in EXAM_KINDS]
    )
    exam = NameField(label=_("Exam's name"), max_length=LONGEST_EXAM_NAME, required=False)
    year = forms.TypedChoiceField(label=_("School year"), coerce=int)
    term = forms.ChoiceField(label=_("Term"), choices=choices_of(Term))
    grade = forms.TypedChoiceField(
        label=_("Grade"),
        choices=lambda: [("", "–"), *((grade, grade_name(grade)) for grade in range(6, 13))],
        coerce=int,
        required=False,
    )

    def __init__(self, data: QueryDict | None, outline: Outline, file_name: str, department_id: int) -> None:
        stem = "" if re.search(r"\.\w{3,4}, ", file_name) else PurePath(file_name).stem  # unless there are several
        stated = read_summer_exam([stem], outline.stated.get("kind")) | outline.stated
        initial: dict[str, Any] = {
            "kind": stated["kind"] if stated.get("kind") in EXAM_KINDS else Kind.EXTERNAL.value,
            "exam": (stated.get("exam") or stem)[:LONGEST_EXAM_NAME],
            "year": int(stated["year"][:4]) if "year" in stated else _guess_year(stated),
            "term": stated.get("term") or (Term.SECOND if 2 <= timezone.localdate().month <= 7 else Term.FIRST).value,
            "grade": stated.get("grade"),
        }
        if initial["kind"] == ADMISSION:  # Unnamed, it is one exam with the schools' own copies and other years'.
            initial["exam"] = ""
        admission_year = initial["year"]
        lists = find_exams(department_id, initial["year"], outline, is_year_sure="year" in outline.stated)
        self.earlier_exams = {each.period_label: each.period for each in lists}
        # Only its marks show that a file is a correction: its name may be any, and a new exam's may be alike.
        self.corrected = next((each for each, is_repeated in lists.items() if is_repeated), None)
        if self.corrected and (period := self.corrected.period):
            initial |= period._asdict() | ({"kind": ADMISSION} if self.corrected.is_entrance else {})
            initial["term"] = outline.stated.get("term") or period.term  # The term may be what was corrected.
        if stated.get("kind") == ADMISSION and not (self.corrected and self.corrected.is_entrance):
            initial |= self._correct_leavers_exam(department_id, admission_year, outline, lists)
        super().__init__(data, initial=initial)
        self.fields["exam"].widget.attrs |= {"list": "exams", "autocomplete": "off"}
        years = {*range(year_of_today() - YEARS_BACK, year_of_today() + 2), initial["year"]}
        self.fields["year"].choices = [(year, year_label(year)) for year in sorted(years, reverse=True)]  # type: ignore[attr-defined]
        if all(group.grade for group in outline.groups):
            del self.fields["grade"]
        elif any(group.grade for group in outline.groups):
            self.fields["grade"].label = _("Grade of the rows without a class")

    def _correct_leavers_exam(
        self, department_id: int, year: int, outline: Outline, lists: dict[ExamList, bool]
    ) -> dict[str, Any]:
        """An entrance list by former school is stored under the year before the one that it is uploaded as."""
        for each, is_repeated in (lists | find_exams(department_id, year - 1, outline, is_year_sure=True)).items():
            if is_repeated and (period := each.period) and period.term == Term.SECOND and each.grade < ENTERED_GRADE:
                self.corrected, exam = each, "" if period.exam == ENTRANCE_TITLE else period.exam
                return {"kind": ADMISSION, "year": period.year + 1, "exam": exam}
        return {}

    def clean(self) -> None:
        said = self.cleaned_data
        if "grade" in said and not said["grade"] and said.get("kind") != ADMISSION:
            self.add_error("grade", _("The file does not say which grade sat the exam. Choose it."))
        if said.get("kind") == Kind.EXTERNAL and said.get("exam") == "":
            self.add_error("exam", _("Name the exam, so that it is kept apart from the term's others."))

    def details(self, schools: dict[str, NamedSchool], *, is_sent: bool) -> ExamDetails:
        said, grade = self.cleaned_data, self.cleaned_data.get("grade") or NO_GRADE
        is_entrance = said["kind"] == ADMISSION
        if is_entrance:
            period, grade = Period(said["year"], Term.FIRST.value, Kind.EXTERNAL.value, said["exam"]), ENTERED_GRADE
        else:
            period = Period(said["year"], said["term"], said["kind"], said["exam"] * (said["kind"] == Kind.EXTERNAL))
        return ExamDetails(period=period, is_entrance=is_entrance, grade=grade, schools=schools, is_sent=is_sent)


def _guess_year(stated: dict[str, str]) -> int:
    """Results come out in June and July, on either side of the day on which the school year changes."""
    today = timezone.localdate()
    last_summer = today.year - (today.month < 6)
    if stated.get("kind") == ADMISSION:
        return last_summer
    return last_summer - 1 if stated.get("exam") == GRADUATION else today.year - (today.month <= 7)


class SchoolRow(NamedTuple):
    listed: str
    students: int
    name: forms.BoundField
    kind: forms.BoundField | None  # of a school that is not known yet
    is_ambiguous: bool
    spellings: dict[str, forms.BoundField | None]  # the file's others; one that is only a guess has a box of its own


class SchoolsForm(forms.Form):
    """A school's name is typed into a box with suggestions: 500 lists of 500 schools would be too heavy a page."""

    is_sent = forms.BooleanField(
        label=_("Also send each school its own rows"),
        help_text=_("Its principal can then add the marks to the students' records. They are still counted once."),
        required=False,
    )

    def __init__(self, data: QueryDict | None, outline: Outline, department: Department) -> None:
        super().__init__(data)
        known = list(department.schools.order_by("name"))
        self.known_names = [school.name for school in known]
        directory, students = Directory(known), outline.students_by_school
        self.directory = directory
        rows: dict[str, SchoolRow] = {}
        # A new school takes the commonest spelling that has accents and a level, and the others are taken for it.
        best_first = sorted(
            students, key=lambda name: (name_key(name).isascii(), not find_level(name), -students[name], name)
        )
        for at, listed in enumerate(best_first):
            tagged = directory.find_all(f"{listed} ({tag})") if (tag := outline.tags.get(listed)) else []
            fits = tagged or directory.find_all(listed) or [directory.add(School(name=listed))]
            box = forms.TextInput(attrs={"list": "names", "autocomplete": "off", "aria-label": listed})
            name = fits[0].name if len(fits) == 1 else ""
            key = name or name_key(listed)
            if row := rows.get(key):
                rows[key] = row._replace(students=row.students + students[listed])
                row.spellings[listed] = None
                if name_key(listed) != name_key(row.listed):
                    box.attrs["placeholder"] = _("The same school")
                    self.fields[f"school-{at}"] = NameField(max_length=200, required=False, widget=box)
                    row.spellings[listed] = self[f"school-{at}"]
                continue
            self.fields[f"school-{at}"] = NameField(max_length=200, required=False, initial=name, widget=box)
            if is_unknown := len(fits) > 1 or not fits[0].pk:
                kinds = forms.Select(attrs={"aria-label": _("School type")})
                self.fields[f"kind-{at}"] = forms.ChoiceField(
                    choices=School.Kind.choices, required=False, initial=guess_kind(name or listed), widget=kinds
                )
            kind = self[f"kind-{at}"] if is_unknown else None
            rows[key] = SchoolRow(listed, students[listed], self[f"school-{at}"], kind, len(fits) > 1, {})
        self.rows = sorted(rows.values(), key=lambda row: (not row.is_ambiguous, row.kind is None, fold(row.listed)))

    @property
    def new(self) -> int:
        return sum(row.kind is not None and not row.is_ambiguous for row in self.rows)

    @property
    def ambiguous(self) -> int:
        return sum(row.is_ambiguous for row in self.rows)

    @property
    def too_small(self) -> list[str]:
        return [row.listed for row in self.rows if row.students < FEWEST]

    def clean(self) -> Any:
        if self.errors:
            return
        if not (names := {school.name for school in self.schools().values()}):
            raise forms.ValidationError(_("Name at least one school."))
        for name in sorted(names):
            if len(self.directory.find_all(name)) > 1:
                self.add_error(None, _("“%(name)s” fits more than one school. Write its full name.") % {"name": name})

    def schools(self) -> dict[str, NamedSchool]:
        said, names = self.cleaned_data, {}
        for row in self.rows:
            names[row.listed] = said[row.name.name]
            for listed, box in row.spellings.items():
                names[listed] = said[row.name.name] if box is None else said[box.name] or said[row.name.name]
        # Two rows may be given one name, and a type that is changed in either holds for both.
        boxes = [(row.name.name, row.kind.name) for row in self.rows if row.kind is not None]
        kinds = {said[name]: said[kind] for name, kind in sorted(boxes, key=lambda box: box[1] in self.changed_data)}
        return {
            listed: NamedSchool(name, kinds.get(name) or guess_kind(name)) for listed, name in names.items() if name
        }


class EarlierListsForm(forms.Form):
    """It has no default: replacing an earlier list could lose figures, and keeping it could count students twice."""

    def __init__(self, data: QueryDict, lists: list[EarlierList]) -> None:
        super().__init__(data.copy())
        self.questions, self.asked = [], data.getlist("asked")
        for earlier in (each for each in lists if each.is_in_doubt):
            name, parts = earlier.question, f"{earlier.question}-parts"
            options = {WHOLE_LIST: _("Remove the earlier list whole, and use only this one")}
            if earlier.only_here:
                options["keep"] = _("Use this list, and keep what only the earlier one has")
            self.fields[name] = forms.ChoiceField(choices=list(options.items()), widget=forms.RadioSelect)
            self.fields[name].error_messages["required"] = _("Choose what to do with the earlier list.")
            self.fields[parts] = forms.MultipleChoiceField(
                choices=list(earlier.only_here.items()), required=False, widget=forms.CheckboxSelectMultiple
            )
            if name not in self.asked and len(earlier.only_here) > 1:
                self.data.setlist(parts, list(earlier.repeats))  # type: ignore[attr-defined]
            self.questions.append((earlier, self[name], self[parts]))

    def dropped(self) -> dict[str, list[str]]:
        said = self.cleaned_data
        return {
            answer.name: [WHOLE_LIST] if said[answer.name] == WHOLE_LIST else said[parts.name]
            for _earlier, answer, parts in self.questions
        }

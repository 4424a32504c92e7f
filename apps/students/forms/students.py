import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core.marks import Mark, read_word_mark, show_mark
from apps.core.periods import year_label
from apps.schools.models import School
from apps.students.classes.groups import class_order
from apps.students.models import SchoolClass, Student, Subject
from apps.students.subjects.names import subject_names
from apps.ui.forms import CHOICE_IS_GONE, DayField, EditForm, NameField, NumberField

EARLIEST_DAY = date(1950, 1, 1)


def check_past_day(day: date) -> None:
    if not EARLIEST_DAY <= day <= timezone.localdate():
        raise ValidationError(_("Check the year: this day is in the future, or too long ago."))


class CodeField(NameField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=50, required=False, **options)

    def validate(self, value: str) -> None:
        if re.fullmatch(r"0\d{11}", re.sub(r"[' .]", "", value)):
            raise ValidationError(_("This looks like a national ID, which is never stored. Use the school's own code."))


class StudentForm(EditForm):
    full_name = NameField(label=_("Full name"), max_length=150)
    code = CodeField(label=_("Student code"))
    birth_date = DayField(label=_("Date of birth"), required=False, validators=[check_past_day])
    gender = forms.ChoiceField(label=_("Gender"), required=False, choices=[("", "–"), *Student.Gender.choices])
    aptitude = forms.ChoiceField(
        label=_("Aptitude"), required=False, help_text=_("As judged by teachers. The advice learns from it.")
    )
    left_on = DayField(
        label=_("Left on"),
        required=False,
        validators=[check_past_day],
        help_text=_("Leave it empty while the student is at the school."),
    )
    school_class = forms.ChoiceField(label=_("Class"))

    def __init__(self, data: Any, school: School, classes: Iterable[SchoolClass], student: Student | None) -> None:
        super().__init__(data)
        ordered = sorted(classes, key=lambda each: (-each.year, each.grade, class_order(each.name)))
        self.classes = {str(each.pk): each for each in ordered}
        names = subject_names(school)
        labels = Student.objects.exclude(aptitude="").order_by("aptitude").values_list("aptitude", flat=True).distinct()
        aptitudes = [(key, names[key]) for key in dict.fromkeys([*names, *labels])]
        _offer(self.fields["aptitude"], aptitudes)
        places = [(key, f"{each} · {year_label(each.year)}") for key, each in self.classes.items()]
        _offer(self.fields["school_class"], places)
        if student is None:
            del self.fields["left_on"]
            return
        self.fields["school_class"].required = False
        self.fields["school_class"].help_text = _("Choose another class to move the student, with their marks.")
        self.initial = {name: getattr(student, name) for name in self.fields if name != "school_class"}
        if student.left_on and not self.fields["left_on"].has_changed(student.left_on, self["left_on"].data):
            self.fields["left_on"].validators = []  # A new year that was started early gave a day still to come.
        if enrolment := student.enrolments.filter(year=school.year).first():
            self.initial["school_class"] = str(enrolment.school_class_id)

    @property
    def details(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if name != "school_class"}

    @property
    def changed_details(self) -> dict[str, Any]:
        return {name: value for name, value in self.details.items() if name in self.changed_data}

    @property
    def chosen_class(self) -> SchoolClass | None:
        return self.classes.get(self.cleaned_data["school_class"])


class MarkField(NumberField):
    default_error_messages = {"invalid": _("Enter a mark, such as 8.5, Đ, CĐ or M.")}

    def __init__(self, subject: Subject, mark: Mark | None) -> None:
        super().__init__(
            label=str(subject),
            required=False,
            initial=None if mark is None else show_mark(mark),
            show_hidden_initial=True,
            widget=forms.TextInput(attrs={"autocomplete": "off"}),
        )
        self.top_mark = subject.top_mark

    def to_python(self, value: Any) -> Any:
        if word := read_word_mark(value or ""):
            return word
        return super().to_python(value)

    def validate(self, value: Mark | None) -> None:
        if isinstance(value, float) and not (0 <= value <= self.top_mark and value == round(value, 2)):
            raise ValidationError(
                _("Enter a mark from 0 to %(top)s, with at most two decimals."), params={"top": f"{self.top_mark:g}"}
            )


class CardForm(EditForm):
    def __init__(self, data: Any, subjects: Sequence[Subject], marks: Mapping[str, Mark]) -> None:
        super().__init__(data)
        self.keys = {f"subject_{subject.pk}": subject.key for subject in subjects}
        for subject in subjects:
            self.fields[f"subject_{subject.pk}"] = MarkField(subject, marks.get(subject.key))

    def clean(self) -> None:
        for name, typed in self.data.items():
            if name not in self.fields and typed != self.data.get(f"initial-{name}", typed):
                raise ValidationError(_("You can no longer mark one of those subjects. Check the rest and save again."))

    @property
    def changed_marks(self) -> dict[str, Mark | None]:
        return {self.keys[name]: self.cleaned_data[name] for name in self.changed_data}


def _offer(field: Any, choices: Sequence[tuple[str, str]]) -> None:
    field.choices = [("", "–"), *choices]
    field.error_messages |= CHOICE_IS_GONE

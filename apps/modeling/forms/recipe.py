"""The training page's questions. Each answer narrows the next question, and preselects a sensible answer to it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from django import forms
from django.http import QueryDict
from django.utils.http import urlencode
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from apps.modeling.dataset.available_marks import Survey, choose_advised, choose_outcome_subjects
from apps.modeling.dataset.examples import LEAST_STUDENTS
from apps.modeling.dataset.recipes import LabelKind, Labels, Recipe
from apps.modeling.dataset.relative_periods import Slot
from apps.modeling.display.wording import Wording
from apps.modeling.models import StoredModel
from apps.schools.models import School
from apps.students.classes.groups import Group, group_choices
from apps.students.subjects.names import subjects_of
from apps.ui.forms import NumberField

EXPLANATIONS = {
    LabelKind.APTITUDE: gettext_lazy("From an aptitude column in an upload, or marked by teachers."),
    LabelKind.OUTCOME: gettext_lazy(
        "Learns from earlier students what each later did best in, beside their classmates."
    ),
    LabelKind.PASS_MARK: gettext_lazy("Learns from earlier students who went on to reach a mark that you choose."),
    LabelKind.STRENGTHS: gettext_lazy(
        "Needs no history. Shows where each student stands out now, and predicts nothing."
    ),
}


class KindChoice(NamedTuple):
    kind: LabelKind
    explanation: Any
    has_data: bool
    is_chosen: bool


class RecipeForm(forms.Form):
    """Always bound: to what was given, and to the suggestion for whatever was not, or no longer applies."""

    def __init__(self, school: School, groups: Mapping[str, Group], given: QueryDict) -> None:
        self.given, self.school = given, school
        self.answers = QueryDict(mutable=True)
        super().__init__(self.answers)
        # The answers for which the later questions were last shown.
        self.seen: dict[str, str] = {}
        self._is_stale = False

        field: forms.Field = forms.ChoiceField(label=_("Students to advise"), choices=group_choices(groups.values()))
        (key,) = self._ask("advised", field, groups, [choose_advised(groups.values()).key], leads=True)
        self.survey = Survey(school, groups[key])
        field = forms.ChoiceField(choices=LabelKind.choices)
        (self.label_kind,) = self._ask("kind", field, LabelKind.values, [self.survey.choose_kind()], leads=True)
        self.input_slots = self._ask_slots()
        self.later_slot = self._ask_later() if self.label_kind in (LabelKind.OUTCOME, LabelKind.PASS_MARK) else None
        self.groups = self._ask_groups() if self.label_kind == LabelKind.APTITUDE or self.later_slot else ()
        if self.later_slot:
            self._ask_subjects(self.later_slot)

    @cached_property
    def kinds(self) -> list[KindChoice]:
        return [
            KindChoice(
                kind,
                explanation,
                self.survey.count_for(kind) >= (1 if kind == LabelKind.STRENGTHS else LEAST_STUDENTS),
                kind == self.label_kind,
            )
            for kind, explanation in EXPLANATIONS.items()
        ]

    @property
    def periods(self) -> list[str]:
        return [str(slot.period(self.survey.advised.year)) for slot in self.input_slots]

    @property
    def has_own_slots(self) -> bool:
        return self.input_slots != self.survey.choose_slots(self.label_kind)

    def clean(self) -> None:
        if not self.survey.input_slots:
            raise forms.ValidationError(_("These students have no marks yet. Upload their marks first."))
        if self.input_slots and self.label_kind in (LabelKind.OUTCOME, LabelKind.PASS_MARK) and not self.later_slot:
            raise forms.ValidationError(
                _(
                    "No student of this grade has marks that come wholly after the chosen ones. Upload a later term "
                    "or exam, or choose earlier marks. A whole-year average does not count: it contains both terms. "
                    "If it is really a separate, later mark, upload it again with a later term or year for its column."
                )
            )
        if len(self.cleaned_data.get("subjects", ())) == 1:
            self.add_error("subjects", _("Choose at least two subjects to compare."))

    @property
    def recipe(self) -> Recipe:
        """Of a valid form."""
        given = self.cleaned_data
        subjects = (given["subject"],) if "subject" in given else tuple(given.get("subjects", ()))
        labels = Labels(self.label_kind, self.later_slot, subjects, given.get("pass_mark"))
        return Recipe(self.survey.advised, self.input_slots, labels, self.groups)

    def _ask_slots(self) -> tuple[Slot, ...]:
        year = self.survey.advised.year
        choices = {slot.key: _counted(slot.period(year), count) for slot, count in self.survey.input_slots.items()}
        field = _checkboxes(_("Marks to read"), choices, _("If you choose several, each subject's marks are averaged."))
        field.required = bool(choices)
        suggested = [slot.key for slot in self.survey.choose_slots(self.label_kind)]
        return tuple(map(Slot.from_key, self._ask("slots", field, choices, suggested, leads=True)))

    def _ask_later(self) -> Slot | None:
        choices = {slot.key: _counted(slot, count) for slot, count in self.survey.later_slots(self.input_slots).items()}
        if not choices:
            return None
        field = forms.ChoiceField(label=_("Later marks to learn from"), choices=list(choices.items()))
        return Slot.from_key(self._ask("later", field, choices, list(choices)[:1], leads=True)[0])

    def _ask_groups(self) -> tuple[Group, ...]:
        groups = self.survey.teaching_groups(self.input_slots, self.later_slot)
        choices = {group.key: _counted(group, count) for group, count in groups.items()}
        if not choices:
            return ()
        suggested = [group.key for group in self.survey.choose_groups(self.input_slots, self.later_slot)]
        chosen = self._ask("learn_from", _checkboxes(_("Students to learn from"), choices), choices, suggested)
        return tuple(group for group in groups if group.key in chosen)

    def _ask_subjects(self, later: Slot) -> None:
        subjects = {subject.key: subject for subject in subjects_of(self.school)}
        keys = self.survey.later_subjects(later, self.groups or self.survey.choose_groups(self.input_slots, later))
        choices = {key: str(subjects[key]) for key in keys}
        if self.label_kind == LabelKind.OUTCOME:
            field = _checkboxes(
                _("Subjects to compare"), choices, _("A subject that a student did not take is no weakness.")
            )
            self._ask("subjects", field, choices, choose_outcome_subjects(keys))
            return
        field = forms.ChoiceField(label=_("Subject"), choices=list(choices.items()))
        chosen = self._ask("subject", field, choices, keys[:1])
        top = subjects[chosen[0]].top_mark if chosen else self.school.top_mark
        self.fields["pass_mark"] = NumberField(label=_("Mark to reach"), min_value=0, max_value=top)
        self.answers["pass_mark"] = self.given.get("pass_mark", self.fields["pass_mark"].prepare_value(top / 2))

    def _ask(
        self, name: str, field: forms.Field, allowed: Iterable[str], suggested: Sequence[str], *, leads: bool = False
    ) -> list[str]:
        """Add a question and settle its answer. If it `leads`, changing it resets the questions after it."""
        self.fields[name] = field
        many = isinstance(field, forms.MultipleChoiceField)
        answer = [key for key in allowed if key in self.given.getlist(name)]
        was_emptied = many and name in self.given.getlist("shown") and name not in self.given
        if self._is_stale or not (answer or was_emptied):
            answer = list(suggested)
        answer = answer if many else answer[:1]
        self.answers.setlist(name, answer)
        if leads:
            self.seen[name] = ",".join(answer)
            self._is_stale |= self.given.get(f"seen_{name}", self.seen[name]) != self.seen[name]
        return answer


def _checkboxes(label: str, choices: Mapping[str, str], help_text: str = "") -> forms.Field:
    return forms.MultipleChoiceField(
        label=label,
        choices=list(choices.items()),
        widget=forms.CheckboxSelectMultiple,
        help_text=help_text,
        error_messages={"required": _("Choose at least one.")},
    )


def _counted(what: object, students: int) -> str:
    return f"{what} ({Wording().count(students)})"


def ask_again(model: StoredModel, advised: Group) -> str:
    """The query that opens the training page as it stood for this model, but for the groups to learn from."""
    answers: dict[str, Any] = {"advised": advised.key}
    if not model.is_adopted:
        labels = model.labels
        answers |= {"kind": labels.kind, "slots": [slot.key for slot in model.inputs.slots]}
        if labels.slot:
            answers |= {"later": labels.slot.key, "subjects": labels.subjects}
        if labels.pass_mark is not None:
            answers |= {"subject": answers.pop("subjects"), "pass_mark": f"{labels.pass_mark:g}"}
    return urlencode(answers, doseq=True)

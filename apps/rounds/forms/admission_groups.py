"""The rows in which a school edits its university admission groups and fields of study."""

from collections.abc import Collection, Iterable
from typing import Any

from django import forms
from django.utils.translation import gettext

from apps.electives.display.wording import listed
from apps.rounds.forms.common import NOTHING, subject_choices
from apps.rounds.models import AdmissionGroup, StudyField
from apps.rounds.offer.admission_groups import EXAM_SUBJECTS
from apps.students.subjects.names import SubjectNames
from apps.ui.forms import NameField, guard_against_stale_page


class GroupForm(forms.Form):
    code = NameField(max_length=10, required=False, widget=forms.TextInput(attrs={"class": "short"}))

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.fields["code"].widget.attrs["aria-label"] = gettext("Group code")
        for number in (1, 2, 3):
            self.fields[f"subject_{number}"] = forms.ChoiceField(
                choices=NOTHING + subject_choices(EXAM_SUBJECTS, SubjectNames()),
                required=False,
                widget=forms.Select(attrs={"aria-label": gettext("Subject")}),
            )

    @property
    def subjects(self) -> list[str]:
        return [value for name, value in self.cleaned_data.items() if name != "code" and value]

    def clean(self) -> None:
        if self.cleaned_data.get("code") and not self.subjects:
            self.add_error("code", gettext("Choose this group's subjects."))
        elif self.subjects and not self.initial and self.cleaned_data.get("code") == "":
            self.add_error("code", gettext("Give this group a code."))


class BaseGroupFormSet(forms.BaseFormSet[GroupForm]):
    def clean(self) -> None:
        self.subjects_by_code: dict[str, list[str]] = {}
        for form in self.forms:
            if code := form.cleaned_data.get("code", "").upper():
                if code in self.subjects_by_code:
                    raise forms.ValidationError(gettext("%(code)s is listed twice.") % {"code": code})
                self.subjects_by_code[code] = form.subjects


class StudyFieldForm(forms.Form):
    id = forms.IntegerField(required=False, min_value=1, max_value=2**62, widget=forms.HiddenInput)
    name = NameField(max_length=80, required=False)
    codes = NameField(max_length=1000, required=False)

    def __init__(self, *, known_codes: Collection[str], **options: Any) -> None:
        super().__init__(**options)
        self.known_codes = known_codes
        self.fields["name"].widget.attrs["aria-label"] = gettext("Field of study")
        self.fields["codes"].widget.attrs["aria-label"] = gettext("University admission groups")

    def clean(self) -> None:
        given = self.cleaned_data
        parts = given.get("codes", "").upper().replace(";", ",").split(",")
        split = ([part.strip()] if part.strip() in self.known_codes else part.split() for part in parts)
        given["codes"] = codes = list(dict.fromkeys(code for each in split for code in each))
        if not given.get("name"):
            return
        if unknown := [code for code in codes if code not in self.known_codes]:
            self.add_error("codes", gettext("%(code)s is not one of the groups above.") % {"code": unknown[0]})
        elif not codes:
            self.add_error("codes", gettext("Give the codes of this field's groups, such as A00, B00."))


class BaseStudyFieldFormSet(forms.BaseFormSet[StudyFieldForm]):
    def clean(self) -> None:
        self.study_fields: dict[str, StudyField] = {}
        for given in (form.cleaned_data for form in self.forms if form.cleaned_data.get("name")):
            if (key := given["name"].casefold()) in self.study_fields:
                raise forms.ValidationError(gettext("%(code)s is listed twice.") % {"code": given["name"]})
            self.study_fields[key] = StudyField(pk=given.get("id"), name=given["name"], group_codes=given.get("codes"))


class GroupsGuard(forms.Form):
    """Guards both sets of rows against a stale page. `sent` is what they hold, once they are valid."""

    rows = forms.Field(required=False)

    def __init__(self, data: Any, sent: tuple[dict[str, list[str]], Iterable[StudyField]] | None) -> None:
        groups = {each.code: each.subjects for each in AdmissionGroup.objects.all()}
        fields = {field.name: field.group_codes for field in StudyField.objects.all()}
        super().__init__(data, initial={"rows": (groups, fields)})
        self.sent = (sent[0], {each.name: each.group_codes for each in sent[1]}) if sent else None
        words = [f"{code} ({listed(SubjectNames(), subjects)})" for code, subjects in groups.items()]
        guard_against_stale_page(self, words + [f"{name} ({', '.join(codes)})" for name, codes in fields.items()])

    def has_changed(self) -> bool:
        return bool(self.sent != self.initial["rows"])


GroupFormSet = forms.formset_factory(GroupForm, BaseGroupFormSet, extra=3, max_num=300)
StudyFieldFormSet = forms.formset_factory(StudyFieldForm, BaseStudyFieldFormSet, extra=3, max_num=100)

from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, SetPasswordForm
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext_lazy as _

from apps.schools.models import Role, School, User
from apps.schools.school_list import lock_school_list
from apps.schools.school_names import code_key, find_level, name_key
from apps.schools.two_step import refuse_code
from apps.ui.filters import FilterForm
from apps.ui.forms import EditForm, NameField
from apps.ui.pages import say

STAFF_ROLES = [(role.value, role.label) for role in (Role.TEACHER, Role.PRINCIPAL)]


class SignInForm(AuthenticationForm):
    error_messages = {**AuthenticationForm.error_messages, "invalid_login": _("The username or password is wrong.")}

    def clean_username(self) -> str:
        return User.normalize_username(self.cleaned_data["username"])


class NewPasswordForm(SetPasswordForm):
    def __init__(self, person: User, data: Any) -> None:
        super().__init__(person, data)
        # Django lists a rule for each validator.
        self.fields["new_password1"].help_text = _("At least 8 characters, not only digits, and hard to guess.")
        self.fields["new_password2"].help_text = ""


class ChangePasswordForm(NewPasswordForm, PasswordChangeForm):
    pass


class CodeForm(forms.Form):
    code = forms.CharField(
        label=_("The six digits that your authenticator app shows"),
        max_length=10,
        widget=forms.TextInput(attrs={"inputmode": "numeric", "autocomplete": "one-time-code", "autofocus": True}),
    )

    def __init__(self, person: User, data: Any) -> None:
        super().__init__(data)
        self.person = person

    def clean_code(self) -> None:
        if refusal := refuse_code(self.person, self.cleaned_data["code"]):
            raise ValidationError(say(refusal))


class PersonForm(forms.ModelForm[User]):
    class Meta:
        model = User
        fields = ["full_name", "username"]
        field_classes = {"full_name": NameField}
        help_texts = {"username": _("Typed at sign-in: letters without accents and digits, or an e-mail address.")}
        widgets = {"username": forms.TextInput(attrs={"autocapitalize": "none", "autocomplete": "off"})}

    def clean_username(self) -> str:
        return User.normalize_username(self.cleaned_data["username"])


class NameForm(EditForm):
    full_name = NameField(label=_("Full name"), max_length=150)


class RoleForm(EditForm):
    role = forms.ChoiceField(
        label=_("Role"),
        choices=STAFF_ROLES,
        initial=Role.TEACHER,
        widget=forms.RadioSelect,
        help_text=_("A teacher sees only the classes assigned to them. A principal or deputy sees the whole school."),
    )


class StaffForm(PersonForm):
    role = RoleForm.base_fields["role"]

    class Meta(PersonForm.Meta):
        fields = ["full_name", "username", "role"]


class SchoolForm(EditForm, forms.ModelForm[School]):
    class Meta:
        model = School
        fields = ["name", "level", "kind", "code", "area"]
        field_classes = {"name": NameField, "area": NameField}
        help_texts = {"area": _("A ward, commune or cluster of schools. Comparisons can be filtered by it.")}

    def clean_name(self) -> Any:
        name = self.cleaned_data["name"]
        if "name" in self.changed_data and name_key(name) in map(name_key, self._of_the_others("name")):
            raise ValidationError(_("There is already a school of this name."))
        return name

    def clean_level(self) -> Any:
        """Upper secondary is preselected. Left so by mistake, it moves grade 9 up to grade 10 in the new year."""
        level = self.cleaned_data["level"]
        if level == School.Level.UPPER and find_level(self.cleaned_data.get("name", "")) == School.Level.LOWER:
            raise ValidationError(_("The name is that of a lower secondary school. Choose its level."))
        return level

    def clean_code(self) -> Any:
        code = self.cleaned_data["code"]
        if code and code_key(code) in map(code_key, self._of_the_others("code")):
            raise ValidationError(_("Another school has this code."))
        return code

    def _of_the_others(self, field: str) -> list[str]:
        return list(self.instance.department.schools.exclude(pk=self.instance.pk).values_list(field, flat=True))

    @transaction.atomic
    def save_if_valid(self) -> bool:
        """Of two requests that add one school at once, the second finds it there."""
        if self.is_bound:
            lock_school_list(self.instance.department_id)
        return self.is_valid() and bool(self.save())


class SchoolSearch(FilterForm):
    q = forms.CharField(label=_("Search by name or area"), widget=forms.SearchInput)

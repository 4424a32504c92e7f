"""The forms that set a round up."""

from datetime import date
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from apps.core.periods import Period, Term, year_label
from apps.electives.display.wording import listed
from apps.electives.models import Batch
from apps.rounds.forms.common import NOTHING, set_choices, subject_choices
from apps.rounds.models import Option, Round
from apps.rounds.offer.admission_groups import COMPULSORY
from apps.rounds.stages import periods_with_marks
from apps.schools.models import Role, User
from apps.students.classes.groups import group_choices, groups_of
from apps.students.subjects.catalogue import SUBJECTS, UPPER_SECONDARY_ELECTIVES
from apps.students.subjects.names import subject_names
from apps.students.visibility import reach_of
from apps.ui.forms import DayField, NameField, NumberField, guard_against_stale_page

MOST_WISHES = 10
CLUSTERS_TAKEN = 3
TIE_FIELDS = ("tie_1", "tie_2", "tie_3")


class RoundForm(forms.Form):
    group = forms.ChoiceField(label=_("Who chooses"))
    kind = forms.ChoiceField(choices=Round.Kind, initial=Round.Kind.CLASSES)
    years_ahead = forms.TypedChoiceField(
        label=_("When the lessons begin"),
        help_text=_("An admission list always chooses for the year of its admission."),
        choices=[(1, _("The next school year, in the grade above")), (0, _("That same school year"))],
        coerce=int,
        widget=forms.RadioSelect,
    )
    name = NameField(
        label=_("Round's name"),
        help_text=_("Leave it empty to name it by grade and year."),
        max_length=150,
        required=False,
    )

    def __init__(self, user: User, data: Any = None) -> None:
        super().__init__(data)
        assert user.school is not None
        self.school = user.school
        self.groups = {
            key: group
            for key, group in groups_of(reach_of(user)).items()
            if not group.school_class and group.year >= self.school.year
        }
        set_choices(self, group=group_choices(self.groups.values()))
        if all(group.is_admission_list for group in self.groups.values()):
            self.fields["years_ahead"].widget = forms.HiddenInput()
        if self.school.level == self.school.Level.LOWER:
            self.initial["kind"] = Round.Kind.GROUPS
        # The last grade has no next year at this school.
        rising = {key: group for key, group in self.groups.items() if group.grade < self.school.grades[-1]}
        entering = (key for key, group in rising.items() if group.is_admission_list or group.grade == 9)
        self.initial.update(group=next(entering, next(iter(rising), None)), years_ahead=int(bool(rising)))

    def clean(self) -> None:
        if self.errors:
            return
        group = self.groups[self.cleaned_data["group"]]
        ahead = 0 if group.is_admission_list else self.cleaned_data["years_ahead"]
        year, grade = group.year + ahead, group.grade + ahead
        if ahead and grade > self.school.grades[-1]:
            raise forms.ValidationError(gettext("This school has no grade %(grade)s.") % {"grade": grade})
        name = self.cleaned_data["name"] or _name_round(grade, year)
        if Round.objects.filter(year=year, name=name).exists():
            raise forms.ValidationError(gettext("There is already a round called “%(name)s”.") % {"name": name})
        self.round = Round(
            school=self.school,
            name=name,
            kind=self.cleaned_data["kind"],
            year=year,
            grade=grade,
            years_ahead=ahead,
            is_for_admitted=group.is_admission_list,
        )


def _name_round(grade: int, year: int) -> str:
    """Only published rounds are counted, so that a second press of the button starts no second round."""
    name = gettext("Electives for grade %(grade)s, %(year)s") % {"grade": grade, "year": year_label(year)}
    earlier = Round.objects.filter(year=year, grade=grade, state=Round.State.PUBLISHED).count()
    return gettext("%(name)s (round %(number)s)") % {"name": name, "number": earlier + 1} if earlier else name


class RuleForm(forms.Form):
    most_wishes = forms.IntegerField(label=_("Wishes a student may give"), min_value=1, max_value=MOST_WISHES)
    score = forms.ChoiceField(label=_("Who goes first"), widget=forms.RadioSelect)
    period_key = forms.ChoiceField(
        label=_("Marks to use"), help_text=_("For the average, for ties and for entry rules."), required=False
    )
    score_subjects = forms.MultipleChoiceField(
        label=_("Subjects in the average"),
        help_text=_(
            "Everyone is ranked on the same subjects. Tick none for all in which most students have a mark. "
            "From grade 10, that leaves out electives that only some take."
        ),
        required=False,
        widget=forms.CheckboxSelectMultiple(attrs={"class": "ticks"}),
    )
    tie_1 = forms.ChoiceField(label=_("First compare"), required=False)
    tie_2 = forms.ChoiceField(label=_("Then compare"), required=False)
    tie_3 = forms.ChoiceField(label=_("Last compare"), required=False)

    def __init__(self, round: Round, data: Any = None) -> None:
        super().__init__(data, initial=vars(round) | dict(zip(TIE_FIELDS, round.tie_subjects, strict=False)))
        names = subject_names(round.school)
        subjects = subject_choices(names or SUBJECTS, names)
        # Marks that are yet to be uploaded can be named too.
        periods = [*periods_with_marks(round), *(Period(round.group.year, term) for term in map(str, Term))]
        set_choices(
            self,
            score=[choice for choice in Round.Score.choices if round.is_for_admitted or choice[0] != "entrance"],
            period_key=[*NOTHING, *{period.key: round.name_period(period) for period in periods}.items()],
            score_subjects=subjects,
            **dict.fromkeys(TIE_FIELDS, NOTHING + subjects),
        )
        guard_against_stale_page(
            self,
            [
                f"{self['most_wishes'].label}: {round.most_wishes}",
                round.get_score_display(),
                round.period and round.name_period(round.period),
                listed(names, round.score_subjects),
                f"{self['tie_1'].label}: {listed(names, round.tie_subjects) or '–'}",
            ],
        )

    def has_changed(self) -> bool:
        return bool(set(self.changed_data) - set(TIE_FIELDS)) or self._tie_subjects() != self.initial["tie_subjects"]

    def _tie_subjects(self) -> list[str]:
        if self.cleaned_data.get("score") == Round.Score.LOT:
            return []
        return list(dict.fromkeys(filter(None, map(self.cleaned_data.get, TIE_FIELDS))))

    def clean(self) -> None:
        self.cleaned_data["tie_subjects"] = self._tie_subjects()
        for name in TIE_FIELDS:
            self.cleaned_data.pop(name, None)
        needs_marks = self.cleaned_data["tie_subjects"] or self.cleaned_data.get("score") == Round.Score.MARKS
        if needs_marks and not self.cleaned_data.get("period_key"):
            self.add_error("period_key", gettext("Choose which marks to use."))


class OptionForm(forms.ModelForm[Option]):
    BY_SCORE = "*"

    name = NameField(label=_("Name"), help_text=_("Short, as families will write it: TH1."), max_length=60)
    subjects = forms.MultipleChoiceField(
        label=_("Electives"), widget=forms.CheckboxSelectMultiple(attrs={"class": "ticks"})
    )
    clusters = forms.MultipleChoiceField(
        label=_("Topic clusters"), required=False, widget=forms.CheckboxSelectMultiple(attrs={"class": "ticks"})
    )
    classes = forms.IntegerField(label=_("Number of classes"), help_text=_("0 closes it."), min_value=0, max_value=200)
    least_size = forms.IntegerField(label=_("Least class size"), min_value=1, max_value=500)
    greatest_size = forms.IntegerField(label=_("Greatest class size"), min_value=1, max_value=500)
    entry_subject = forms.ChoiceField(label=_("Judged by"), required=False)
    entry_minimum = NumberField(label=_("At least"), required=False, min_value=0, max_value=10_000)

    class Meta:
        model = Option
        fields = [
            "name",
            "subjects",
            "clusters",
            "classes",
            "least_size",
            "greatest_size",
            "entry_subject",
            "entry_minimum",
        ]

    def __init__(self, data: Any, *, instance: Option) -> None:
        super().__init__(data, instance=instance)
        round, names = instance.round, subject_names(instance.round.school)
        advised = (
            Batch.objects.filter(grade=round.grade).order_by("pk").values_list("electives", flat=True).last() or []
        )
        own = [key for key in names if key not in SUBJECTS]
        usual = [*UPPER_SECONDARY_ELECTIVES, "second_language", *own] if round.forms_classes else [*names, *SUBJECTS]
        electives = [*usual, *advised, *(instance.subjects or ())]
        by_score = [] if round.is_by_lot else [(self.BY_SCORE, gettext("Priority score"))]
        by_mark = subject_choices(names or SUBJECTS, names) if round.period else []
        set_choices(
            self,
            subjects=subject_choices(electives, names),
            clusters=subject_choices(
                [*(key for key in SUBJECTS if key in COMPULSORY), *UPPER_SECONDARY_ELECTIVES], names
            ),
            entry_subject=[("", gettext("No entry rule")), *by_score, *by_mark],
        )
        if instance.entry_minimum is not None and not instance.entry_subject:
            self.initial["entry_subject"] = self.BY_SCORE
        if not round.forms_classes:
            del self.fields["clusters"]
            self.fields["name"].required = False
            self.fields["name"].help_text = gettext("Leave it empty to use the subject's name.")
        self.names = names
        if instance.pk:
            size = f"{instance.classes} × {instance.least_size}–{instance.greatest_size}"
            taught = [names[key] for key in (*instance.subjects, *instance.clusters, instance.entry_subject)]
            guard_against_stale_page(self, [instance.name, size, *taught, instance.entry_minimum])

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        given["name"] = given["name"] or self.names[given["subjects"][0]][:60]
        if not self.instance.round.forms_classes and len(given["subjects"]) > 1:
            self.add_error("subjects", gettext("Tick one subject. Add another option for the next."))
        elif untaught := set(given.get("clusters", ())) - COMPULSORY - set(given["subjects"]):
            self.add_error(
                "clusters", gettext("This option does not teach %(subject)s.") % {"subject": self.names[min(untaught)]}
            )
        elif len(given.get("clusters", ())) > CLUSTERS_TAKEN:
            self.add_error("clusters", gettext("A student takes three topic clusters."))
        if given["least_size"] > given["greatest_size"]:
            self.add_error("least_size", gettext("The least size cannot be above the greatest size."))
        if bool(given["entry_subject"]) != (given["entry_minimum"] is not None):
            self.add_error("entry_minimum", gettext("Fill in both parts of the entry rule, or neither."))
        if given["entry_subject"] == self.BY_SCORE:
            given["entry_subject"] = ""


class OpeningForm(forms.Form):
    closes_on = DayField(label=_("Last day for families (optional)"), required=False)

    def clean_closes_on(self) -> date | None:
        day = self.cleaned_data["closes_on"]
        if day and day < timezone.localdate():
            raise forms.ValidationError(gettext("That day has passed."))
        return day


class TypistsForm(forms.Form):
    teachers = forms.ModelMultipleChoiceField(
        User.objects.none(),
        label=_("Teachers who may type in paper forms"),
        help_text=_("They see these students' names and wishes, but no marks, scores, advice or links."),
        required=False,
        widget=forms.CheckboxSelectMultiple(attrs={"class": "ticks"}),
    )

    def __init__(self, round: Round, data: Any = None) -> None:
        super().__init__(data, initial={"teachers": list(round.typists.values_list("teacher", flat=True))})
        teachers = User.objects.filter(school=round.school_id, role=Role.TEACHER, is_active=True)
        self.fields["teachers"].queryset = teachers.order_by("full_name")  # type: ignore[attr-defined]
        guard_against_stale_page(self, teachers.filter(pk__in=self.initial["teachers"]).order_by("pk") or ["–"])

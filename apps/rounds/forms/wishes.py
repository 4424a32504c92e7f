"""One student's wishes, as a family or a member of staff gives them."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils.translation import gettext

from apps.rounds.forms.common import NOTHING
from apps.rounds.models import Entry
from apps.rounds.roster import Member, Roster
from apps.rounds.wishes.answers import Answer, UnseenWishes, save_wishes
from apps.schools.models import User
from apps.ui.pages import say


class WishesForm(forms.Form):
    """`rounds/_wish_fields.html` draws it, with the wishes that its page was opened on."""

    def __init__(self, roster: Roster, member: Member, data: Any = None, *, is_required: bool = False) -> None:
        super().__init__(data, initial={f"wish_{rank}": wish for rank, wish in enumerate(member.wishes, start=1)})
        self.round, self.member, self.is_required = roster.round, member, is_required
        self.seen = _write_ids(member.wishes) if data is None else data.get("seen", "")
        self.choices = [
            (str(option.pk), subjects if subjects == option.name else f"{option.name}: {subjects}")
            for option in roster.options
            if option.classes or option.pk in member.wishes
            for subjects in [", ".join(roster.names[key] for key in option.subjects)]
        ]
        for rank in range(1, min(roster.round.most_wishes, len(self.choices)) + 1):
            self.fields[f"wish_{rank}"] = forms.TypedChoiceField(
                label=gettext("Wish %(rank)s") % {"rank": rank},
                choices=[*NOTHING, *self.choices],
                coerce=int,
                required=False,
            )

    def clean(self) -> None:
        self.option_ids: list[int] = []
        for name, option_id in list(self.cleaned_data.items()):
            if option_id in self.option_ids:
                self.add_error(name, gettext("This is already a higher wish. Choose another, or leave it empty."))
            elif option_id:
                self.option_ids.append(option_id)
        if self.is_required and not self.option_ids and not self.errors:
            raise forms.ValidationError(gettext("Choose at least one wish."))

    def save(self, source: Entry.Source, actor: User | None) -> bool:
        """Returns False, with the difference as the form's error, if other wishes came in meanwhile."""
        seen = [int(each) for each in self.seen.split() if each.isdecimal() and len(each) < 20]
        try:
            save_wishes(self.round, [Answer(self.member.pk, self.option_ids, seen=seen)], source, actor)
        except UnseenWishes as refusal:
            self.add_error(None, say(refusal))
            self.seen = _write_ids(self.member.wishes)
            return False
        return True


def _write_ids(option_ids: Sequence[int]) -> str:
    return " ".join(map(str, option_ids))

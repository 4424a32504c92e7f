"""Which of a round's students a page lists."""

from collections.abc import Sequence

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.core.vietnamese import fold
from apps.rounds.roster import Member, Roster
from apps.students.classes.groups import class_order
from apps.students.filters import SearchForm


class MemberFilter(SearchForm):
    def narrow(self, roster: Roster, members: Sequence[Member]) -> list[Member]:
        """Those whom the search box and the choice of class ask for."""
        names = sorted(set(roster.class_names.values()), key=class_order)
        classes = {"": _("All classes")} | {name: name for name in names}
        if len(names) > 1 and (name := self.choose("class", _("Class"), classes)):
            members = [member for member in members if roster.class_names.get(member.student_id) == name]
        query = fold(self.value("q")).lstrip("0")  # Candidate 000034 is typed as 34.
        return [
            member
            for member in members
            if not query
            or all(word in member.search_name for word in query.split())
            or query in (fold(member.code).lstrip("0"), fold(roster.admitted(member).candidate_number).lstrip("0"))
        ]


class WishFormsFilter(MemberFilter):
    entry = forms.IntegerField(widget=forms.HiddenInput)  # for one student's form alone

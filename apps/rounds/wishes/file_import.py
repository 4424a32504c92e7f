"""Wishes, as a kind of file for the upload flow."""

from collections.abc import Sequence
from typing import Any

from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.core.messages import BadInput
from apps.imports.flow import FileKind, changing, file_kind
from apps.imports.models import Draft
from apps.rounds.forms.wishes import DoubtfulRowsForm
from apps.rounds.models import Entry, Round
from apps.rounds.roster import Roster
from apps.rounds.wishes.answers import Answer, save_wishes
from apps.rounds.wishes.file_plan import FileAnswer, WishPlan, plan_import
from apps.schools.access import PRINCIPAL, UserRequest
from apps.schools.models import User
from apps.sheets import Limits, Sheet
from apps.sheets.limits import MEGABYTE
from apps.ui.listings import Column, Listing
from apps.ui.pages import say


@file_kind
class Wishes(FileKind[WishPlan]):
    name = "wishes"
    roles = (PRINCIPAL,)
    template = "rounds/wishes_preview.html"
    limits = Limits(file_bytes=10 * MEGABYTE, rows=60_000, cells=2_000_000, seconds=30)

    def plan(self, draft: Draft, content: list[Sheet], user: User) -> WishPlan:
        round = Round.objects.filter(pk=draft.upload.arguments["round_id"]).first()
        if round is None or round.state not in (Round.State.WISHES, Round.State.SEATS):
            raise BadInput("This round no longer takes wishes.")
        return plan_import(Roster(round), content, draft.answers)

    def effects(self, plan: WishPlan) -> object:
        changes = [
            [(each.member.pk, each.member.wishes, each.wishes) for each in answers]
            for answers in (plan.answers, plan.undated)
        ]
        return changes if any(changes) or plan.repeats else None

    def show(self, request: UserRequest, draft: Draft, plan: WishPlan, context: dict[str, Any]) -> HttpResponse:
        doubts = DoubtfulRowsForm(plan.doubts, draft.answers, request.POST or None)
        if doubts.is_valid():
            with changing(draft):
                draft.answers = doubts.answers
            return redirect(draft.upload)
        problem_columns: list[Column[Any]] = [
            Column(_("Row"), lambda pair: pair[0].place),
            Column(_("Student"), lambda pair: f"{pair[0].name[:80]} {(pair[0].code or pair[0].candidate_number)[:30]}"),
            Column(_("What is wrong"), lambda pair: say(pair[1])),
        ]
        replacing_first = sorted(plan.answers, key=lambda each: not each.member.wishes)
        context |= {
            "round": plan.roster.round,
            "doubts": doubts,
            "problems": Listing(_("Rows that cannot be used"), problem_columns, plan.problems, prefix="problems-"),
            "undated": _list_answers(
                plan, _("Wishes that may be older than the stored ones"), plan.undated, "undated-"
            ),
            "answers": _list_answers(plan, _("Wishes that will be saved"), replacing_first, ""),
        }
        return super().show(request, draft, plan, context)

    def apply(self, plan: WishPlan, draft: Draft, user: User, choices: QueryDict) -> str:
        taken = plan.answers + plan.repeats + (plan.undated if "replace" in choices else [])
        answers = [Answer(each.member.pk, each.wishes, each.at) for each in taken]
        save_wishes(plan.roster.round, answers, Entry.Source.FILE, user)
        return reverse("rounds:wishes", args=[plan.roster.round.pk])


def _list_answers(plan: WishPlan, title: str, answers: Sequence[FileAnswer], prefix: str) -> Listing[FileAnswer]:
    def in_order(wishes: Sequence[int]) -> str | None:
        return " › ".join(plan.roster.option_by_id[wish].name for wish in wishes) or None

    columns: list[Column[FileAnswer]] = [
        Column(_("Student"), lambda each: plan.roster.name_of(each.member), is_row_heading=True),
        Column(_("Stored now"), lambda each: in_order(each.member.wishes)),
        Column(_("In the file"), lambda each: in_order(each.wishes)),
    ]
    return Listing(title, columns, answers, prefix=prefix)

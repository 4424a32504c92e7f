"""A family's private link. Its token is the only credential, so it is random, limited in rate and kept out of logs."""

import hashlib
from datetime import timedelta

from django.db.models import Case, F, When
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone
from django_scopes import scopes_disabled

from apps.db.prepared import prepared
from apps.rounds import log_events
from apps.rounds.models import Entry, LinkUse, new_token
from apps.rounds.stages import log_round
from apps.schools.models import User
from apps.ui.pages import full_url

# Per link, never per address: a village, or a mobile network, shares one address.
USES_ALLOWED = 40
WINDOW = timedelta(minutes=10)

_read_entries = prepared(lambda token: Entry.objects.filter(token=token).select_related("round__school", "student"))


def link_url(request: HttpRequest, token: str) -> str:
    return full_url(request, reverse("rounds:family", args=[token]))


def find_entry(token: str) -> Entry | None:
    """The entry whose link this is, while the link works. The one query that looks across schools."""
    with scopes_disabled():
        entries = _read_entries(token)
    return next((entry for entry in entries if entry.is_link_on and entry.round.has_live_links), None)


def count_use(token: str) -> bool:
    """Count one save. Returns whether the link is still within its limit."""
    now, link_hash = timezone.now(), hashlib.sha256(token.encode()).hexdigest()
    LinkUse.objects.bulk_create([LinkUse(link_hash=link_hash, since=now)], ignore_conflicts=True)
    use = LinkUse.objects.filter(link_hash=link_hash)
    is_over = {"since__lte": now - WINDOW}
    # One statement, so that requests in different processes cannot both take the last use.
    return bool(
        (use.filter(count__lt=USES_ALLOWED) | use.filter(**is_over)).update(
            count=Case(When(then=1, **is_over), default=F("count") + 1),
            since=Case(When(then=now, **is_over), default=F("since")),
        )
    )


def forget_old_uses() -> None:
    LinkUse.objects.filter(since__lte=timezone.now() - WINDOW).delete()


def revoke_link(entry: Entry, actor: User) -> None:
    if Entry.objects.filter(pk=entry.pk, is_link_on=True).update(is_link_on=False):
        log_round(entry.round, actor, log_events.LINK_SWITCHED_OFF, entry.student_id)


def renew_link(entry: Entry, actor: User) -> None:
    """A link that was switched off never works again: the family gets a new one."""
    if Entry.objects.filter(pk=entry.pk, is_link_on=False).update(is_link_on=True, token=new_token()):
        log_round(entry.round, actor, log_events.LINK_RENEWED, entry.student_id)

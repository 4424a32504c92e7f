"""Showing a `BadInput` to the person who asked: on their form, or on the next page."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest

from apps.core.messages import BadInput
from apps.ui.pages import say


def stamp_of(shown: object) -> str:
    """Stands for what a page asks to have confirmed. Its form sends this back as `seen`."""
    return hashlib.sha256(str(shown).encode()).hexdigest()


def refuse_unseen(request: HttpRequest, stamp: str, field: str = "seen") -> None:
    if request.POST.get(field, stamp) != stamp:
        raise BadInput("This changed after you opened the page, so nothing was done. Check it again as it is now.")


@contextmanager
def refusal_shown(where: BaseForm | HttpRequest) -> Iterator[None]:
    try:
        yield
    except BadInput as refusal:
        if isinstance(where, BaseForm):
            where.add_error(None, say(refusal))
        else:
            messages.error(where, say(refusal))

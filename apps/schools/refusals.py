"""Showing a `BadInput` to the person who asked: on their form, or on the next page."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest

from apps.core.messages import BadInput
from apps.ui.pages import say


@contextmanager
def refusal_shown(where: BaseForm | HttpRequest) -> Iterator[None]:
    try:
        yield
    except BadInput as refusal:
        if isinstance(where, BaseForm):
            where.add_error(None, say(refusal))
        else:
            messages.error(where, say(refusal))

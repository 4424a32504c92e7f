"""Answering a request with a page, or with the part of it that htmx asked for."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.formats import localize
from django.utils.translation import gettext
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from apps.core.messages import BadInput, Message

PAGE_SIZE = 50


def render_page(
    request: HttpRequest, template: str, context: Mapping[str, Any], *, parts: tuple[str, ...] = ()
) -> HttpResponse:
    """Render the template, or only the partial among `parts` that is named like the element that htmx will fill."""
    htmx = HtmxDetails(request)
    if htmx and not htmx.history_restore_request and htmx.target in parts:
        template = f"{template}#{htmx.target}"
    return render(request, template, context)


def go_to(request: HttpRequest, url: str) -> HttpResponse:
    """Send the whole window to another page, whether or not htmx made the request."""
    return HttpResponseClientRedirect(url) if HtmxDetails(request) else redirect(url)


def paginate(request: HttpRequest, rows: Any, size: int = PAGE_SIZE) -> Page[Any]:
    return Paginator(rows, size).get_page(request.GET.get("page"))


@lru_cache(maxsize=4096)
def address(view: str, *arguments: object) -> str:
    """`reverse`, remembered, for the links that a page has by the dozen."""
    return reverse(view, args=arguments)


def full_url(request: HttpRequest, path: str) -> str:
    """An address to hand to someone else."""
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


def say(what: Message | BadInput | Mapping[str, Any]) -> str:
    """A message, an error's message or a stored message, in the reader's language."""
    if isinstance(what, BadInput):
        what = what.message
    elif not isinstance(what, Message):
        what = Message.from_json(what)
    values = {name: localize(value) if isinstance(value, float) else value for name, value in what.values.items()}
    return Message(what.template, **values).render(gettext)

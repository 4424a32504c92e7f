from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import translation
from django.utils.cache import add_never_cache_headers

Handler = Callable[[HttpRequest], HttpResponse]


def page_defaults(get_response: Handler) -> Handler:
    """Pages are in the chosen language, and are never cached, since most of them name students."""

    def middleware(request: HttpRequest) -> HttpResponse:
        # The browser's own language is ignored: many school computers are set to English.
        chosen = request.COOKIES.get(settings.LANGUAGE_COOKIE_NAME, "")
        with translation.override(chosen if chosen in dict(settings.LANGUAGES) else settings.LANGUAGE_CODE):
            response = get_response(request)
        add_never_cache_headers(response)
        return response

    return middleware

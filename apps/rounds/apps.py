import logging

from django.apps import AppConfig


class RoundsConfig(AppConfig):
    name = "apps.rounds"

    def ready(self) -> None:
        from apps.rounds.wishes.family_links import hide_tokens

        for name in ("django.request", "django.security.csrf", "django.server", "waitress"):
            logging.getLogger(name).addFilter(hide_tokens)

from django.apps import AppConfig
from django.utils import translation

from apps.core.language import translate_with


class UiConfig(AppConfig):
    name = "apps.ui"

    def ready(self) -> None:
        translate_with(translation)

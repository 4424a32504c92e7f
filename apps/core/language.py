"""The reader's language, for code that knows nothing of Django: English, until the site supplies its translator."""

from gettext import NullTranslations
from typing import Protocol


class Translator(Protocol):
    def gettext(self, message: str, /) -> str: ...
    def pgettext(self, context: str, message: str, /) -> str: ...


_translator: Translator = NullTranslations()


def translate_with(translator: Translator) -> None:
    global _translator
    _translator = translator


def gettext(message: str) -> str:
    return _translator.gettext(message)


def pgettext(context: str, message: str) -> str:
    return _translator.pgettext(context, message)

"""Compiles the translations when the package is built or installed, so that no one needs gettext."""

from pathlib import Path
from typing import Any

from babel.messages.catalog import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def compile_translations(root: Path) -> None:
    merged = Catalog(locale="vi", fuzzy=False)
    for file in sorted((root / "locale/vi").glob("*.po")):
        with file.open("rb") as source:
            for message in read_po(source):
                if message.id and not message.fuzzy:
                    merged[message.id] = message
    target = root / "config/locale/vi/LC_MESSAGES/django.mo"
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("wb") as compiled:
        write_mo(compiled, merged)


class CompileTranslations(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        compile_translations(Path(self.root))

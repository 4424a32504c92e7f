"""Bring the Vietnamese catalogs in step with the source, and compile them: python -m tools.translations [APP ...]"""

import sys
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from babel.messages.catalog import Catalog, Message
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from babel.messages.pofile import read_po, write_po
from django.utils.translation.template import templatize

from hatch_build import compile_translations

ROOT = Path(__file__).parents[1]
CATALOGS = ROOT / "locale/vi"
APPS = sorted(folder.parent.name for folder in ROOT.glob("apps/*/__init__.py"))
KEYWORDS = DEFAULT_KEYWORDS | {
    **dict.fromkeys(["Message", "BadInput", "TooFewStudents", "UnseenWishes", "gettext_lazy", "gettext_noop"]),
    "Event": (2,),
    "ngettext_lazy": (1, 2),
    "pgettext_lazy": ((1, "c"), 2),
}


def sources_of(app: str) -> Iterator[str]:
    for file in sorted(ROOT.glob(f"apps/{app}/**/*.py")):
        yield file.read_text(encoding="utf-8")
    error_pages = ROOT.glob("templates/*.html") if app == "ui" else []
    for file in sorted([*ROOT.glob(f"templates/{app}/**/*.*"), *error_pages]):
        # Django turns a template into gettext calls amid filler, which Python reads once it is not indented.
        yield "\n".join(line.strip() for line in templatize(file.read_text(encoding="utf-8")).splitlines())


def messages_of(app: str) -> Catalog:
    """What the app's code and templates ask to have translated."""
    catalog = Catalog(locale="vi", project="nangkhieu", header_comment="", fuzzy=False)
    for source in sources_of(app):
        for _line, text, _comments, context in extract("python", BytesIO(source.encode()), KEYWORDS):
            catalog.add(text, context=context)
    return catalog


def stored(app: str) -> Catalog:
    file = CATALOGS / f"{app}.po"
    return read_po(BytesIO(file.read_bytes() if file.exists() else b""), locale="vi")


def is_translated(message: Message | None) -> bool:
    return message is not None and bool(message.string) and all(message.string)


def update(app: str) -> None:
    """New messages take another app's translation where there is one, and are otherwise left blank and listed."""
    catalog = messages_of(app)
    known = [stored(name) for name in [app, *APPS]]
    for message in list(catalog)[1:]:
        message.flags.clear()
        found = (other.get(message.id, message.context) for other in known)
        if translation := next(filter(is_translated, found), None):
            message.string = translation.string
        else:
            print(f"{app}: not translated: {message.id!r}")
    if len(catalog):
        save(app, catalog)


def save(app: str, catalog: Catalog) -> None:
    with (CATALOGS / f"{app}.po").open("wb") as file:
        file.write(b'msgid ""\nmsgstr ""\n"Language: vi\\n"\n"Content-Type: text/plain; charset=utf-8\\n"\n')
        file.write(b'"Plural-Forms: nplurals=1; plural=0;\\n"\n\n')
        write_po(file, catalog, width=0, omit_header=True, sort_output=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or APPS:
        update(name)
    compile_translations(ROOT)

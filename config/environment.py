"""Where an installation keeps its files, and how a process starts Django."""

import os
import secrets
from pathlib import Path

import django
from platformdirs import user_data_path

SECRET_FILE = "secret-key"


def data_folder() -> Path:
    return Path(os.environ.get("NANGKHIEU_DATA") or user_data_path("nangkhieu", appauthor=False)).resolve()


def stored_secret(folder: Path) -> str:
    """The installation's secret key, generated on first use."""
    file = folder / SECRET_FILE
    if not file.exists():
        # Web and workers may start together: a draft is linked into place, which only one of them can do.
        draft = folder / f"{SECRET_FILE}.{secrets.token_hex(8)}"
        draft.touch(mode=0o600)
        draft.write_text(secrets.token_urlsafe(50))
        try:
            os.link(draft, file)
        except FileExistsError:
            pass
        finally:
            draft.unlink()
    return file.read_text()


def whole_number(name: str, *, default: int) -> int:
    text = os.environ.get(name) or str(default)
    if not text.isdecimal():
        raise SystemExit(f"{name} must be a whole number, not {text}")
    return int(text)


def start_django() -> None:
    os.umask(0o077)
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    django.setup()

"""Where an installation keeps its files, and how a process starts Django."""

import os
import secrets
import sys
from contextlib import suppress
from pathlib import Path

import django
from platformdirs import user_data_path

SECRET_FILE = "secret-key"
SECRET_VARIABLE = "NANGKHIEU_SECRET_KEY"
SHORTEST_SECRET = 50


def data_folder() -> Path:
    if chosen := os.environ.get("NANGKHIEU_DATA"):
        return Path(chosen).resolve()
    usual = user_data_path("nangkhieu", appauthor=False)
    return (windows_data_folder(Path.home(), usual.parent) if sys.platform == "win32" else usual).resolve()


def windows_data_folder(home: Path, local_app_data: Path) -> Path:
    """A folder outside AppData, which Microsoft Store Python redirects into its own package and removes with it.

    Data that version 0.1 left in such a package is moved out. Data that it left in the real AppData stays there.
    """
    safe = home / "nangkhieu-data"
    if safe.exists():
        return safe
    in_store = local_app_data.glob(
        f"Packages/PythonSoftwareFoundation.Python.*/LocalCache/Local/nangkhieu/{SECRET_FILE}"
    )
    if folders := [key.parent for key in in_store]:
        latest = max(folders, key=lambda folder: max(file.stat().st_mtime for file in folder.iterdir()))
        with suppress(OSError):  # It cannot be moved while a site is running in it.
            return latest.rename(safe)
        return latest
    earlier = local_app_data / "nangkhieu"
    return earlier if (earlier / SECRET_FILE).exists() else safe


def secret_key(folder: Path) -> str:
    """From the environment, or else from the data folder, where it is generated on first use."""
    if given := os.environ.get(SECRET_VARIABLE):
        if len(given) < SHORTEST_SECRET:
            raise SystemExit(f"{SECRET_VARIABLE} must be at least {SHORTEST_SECRET} random characters.")
        return given
    file = folder / SECRET_FILE
    if not file.exists():
        from filelock import FileLock

        # Web and workers may start together.
        with FileLock(file.with_suffix(".lock")):
            if not file.exists():
                write_durably(file, secrets.token_urlsafe(SHORTEST_SECRET))
    return file.read_text()


def write_durably(file: Path, text: str) -> None:
    """Whole or not at all, even if the power fails, and for its owner's eyes only."""
    draft = file.with_name(f"{file.name}.draft")
    draft.touch(mode=0o600)
    with draft.open("w") as opened:
        opened.write(text)
        opened.flush()
        os.fsync(opened.fileno())
    draft.replace(file)


def whole_number(name: str, *, default: int) -> int:
    text = os.environ.get(name) or str(default)
    if not text.isdecimal():
        raise SystemExit(f"{name} must be a whole number, not {text}")
    return int(text)


def start_django() -> None:
    os.umask(0o077)
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    django.setup()

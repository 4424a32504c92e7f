"""The backups that are taken unasked: one a day, and one before an upgrade or a restore changes everything.

They hold students who may since have been erased, so they do not stay for ever. They are counted, not dated, so that a
wrong clock cannot delete them: one goes only when enough newer ones exist.
"""

from pathlib import Path

from django.conf import settings
from django.utils import timezone

from apps.ops import schema
from apps.ops.backup.archive import DRAFT_SUFFIX, write_archive


def dated_name(prefix: str) -> str:
    return f"{prefix}-{timezone.localtime():%Y-%m-%d-%H%M%S}.zip"


def back_up_before(event: str) -> Path:
    return _back_up(f"before-{event}")


def back_up_daily() -> None:
    for draft in _folder().glob(f"*{DRAFT_SUFFIX}"):
        draft.unlink(missing_ok=True)
    dailies = sorted(_folder().glob("daily-[0-9][0-9][0-9][0-9][0-9]-*.zip"))
    has_todays = bool(dailies) and f"-{timezone.localdate()}-" in dailies[-1].name
    if has_todays or not settings.DAILY_BACKUPS or not schema.holds_data():
        return
    number = int(dailies[-1].name.split("-")[1]) + 1 if dailies else 1
    dailies.append(_back_up(f"daily-{number:05}"))
    if outdated := dailies[: -settings.DAILY_BACKUPS]:
        as_old = outdated[-1].stat().st_mtime
        for file in [*outdated, *(each for each in _folder().glob("before-*.zip") if each.stat().st_mtime <= as_old)]:
            file.unlink()


def _back_up(prefix: str) -> Path:
    _folder().mkdir(exist_ok=True)
    target = _folder() / dated_name(prefix)
    write_archive(target)
    return target


def _folder() -> Path:
    return Path(settings.DATA_DIR, "backups")

"""The backups that are taken unasked: one a day, and one before an upgrade or a restore changes everything.

They hold students who may since have been erased, so they do not stay for ever. They are counted, not dated, so that a
wrong clock cannot delete them: one goes only when enough newer ones exist.
"""

import re
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.utils import timezone
from django_scopes import scopes_disabled

from apps.ops import schema
from apps.ops.backup.archive import DRAFT_SUFFIX, write_archive
from apps.schools.models import AuditEntry

NAME = re.compile(r"(daily|before-upgrade|before-restore)(-(?P<number>\d{5}))?-\d{4}-\d\d-\d\d-\d{6}\.zip")


def dated_name(prefix: str) -> str:
    return f"{prefix}-{timezone.localtime():%Y-%m-%d-%H%M%S}.zip"


def back_up_before(event: str) -> Path:
    return _back_up(f"before-{event}-{_latest_number():05}")


def back_up_daily() -> None:
    for draft in backup_folder().glob(f"*{DRAFT_SUFFIX}"):
        draft.unlink(missing_ok=True)
    latest = _latest_number()
    if _has_daily(days=1) or not settings.DAILY_BACKUPS or not schema.holds_data():
        return
    _back_up(f"daily-{latest + 1:05}")
    for file, number in _numbered().items():
        if number <= latest + 1 - settings.DAILY_BACKUPS:
            file.unlink()


def is_backup_overdue() -> bool:
    """Judged by the files, since a full disk or a killed process leaves no record of a failure."""
    if not settings.DAILY_BACKUPS or _has_daily(days=2):
        return False
    with scopes_disabled():  # A site set up just now has not had its first one yet.
        return AuditEntry.objects.filter(at__lt=timezone.now() - timedelta(days=1)).exists()


def _has_daily(days: int) -> bool:
    """Whether the latest daily backup is of the last `days` days, today included."""
    numbered, today = _numbered(), timezone.localdate()
    names = tuple(f"daily-{max(numbered.values(), default=0):05}-{today - timedelta(ago)}-" for ago in range(days))
    return any(file.name.startswith(names) for file in numbered)


def _numbered() -> dict[Path, int]:
    """Each automatic backup, with the number of the latest daily one at its time. Version 0.1 wrote no number."""
    matches = {file: NAME.fullmatch(file.name) for file in backup_folder().glob("*.zip")}
    return {file: int(match["number"] or 0) for file, match in matches.items() if match}


def _latest_number() -> int:
    return max(_numbered().values(), default=0)


def _back_up(prefix: str) -> Path:
    backup_folder().mkdir(exist_ok=True)
    target = backup_folder() / dated_name(prefix)
    write_archive(target)
    return target


def backup_folder() -> Path:
    return Path(settings.DATA_DIR, "backups")

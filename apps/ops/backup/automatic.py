"""The backups that are taken unasked, before an upgrade or a restore changes everything."""

from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from apps.jobs.kinds import hourly
from apps.ops.backup.archive import write_archive

# They hold students who may since have been erased, so they do not stay.
KEPT_FOR = timedelta(days=30)


def dated_name(prefix: str) -> str:
    return f"{prefix}-{timezone.localtime():%Y-%m-%d-%H%M%S}.zip"


def back_up_before(event: str) -> Path:
    target = _folder() / dated_name(f"before-{event}")
    target.parent.mkdir(exist_ok=True)
    write_archive(target)
    return target


@hourly
def delete_old_automatic_backups() -> None:
    for file in _folder().glob("before-*.zip"):
        if file.stat().st_mtime < (timezone.now() - KEPT_FOR).timestamp():
            file.unlink()


def _folder() -> Path:
    return Path(settings.DATA_DIR, "backups")

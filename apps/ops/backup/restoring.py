"""Putting a backup in the place of all that is here."""

import os
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

import click
from django.conf import settings
from django.utils import timezone

from apps.core.messages import BadInput
from apps.db.planner import refresh_statistics
from apps.ops import schema, secret
from apps.ops.backup.archive import DAMAGE, ArchiveOrigin, check_archive, load_archive, read_origin
from apps.ops.backup.automatic import back_up_before, backup_folder
from apps.ops.backup.removals import Removals
from apps.ops.maintenance import all_or_nothing, maintenance_turn, refuse_while_site_runs
from apps.privacy.log_events import RESTORED
from apps.schools.access import school_scope
from apps.schools.audit import Topic, log
from apps.schools.models import Erasure, School
from config.environment import SECRET_VARIABLE


def restore_archive(source: Path, *, replace: bool) -> None:
    """All or nothing. What the replaced database or a later backup has erased, withdrawn or switched off stays so."""
    contents = check_archive(source)
    made = timezone.localtime(contents.made)
    if os.environ.get(SECRET_VARIABLE) and contents.secret_key != settings.SECRET_KEY:
        raise BadInput(
            "This backup has another secret key. Set NANGKHIEU_SECRET_KEY, for every process, to the text of the file "
            "secret-key inside it. Nothing was changed."
        )
    with maintenance_turn():
        secret.settle_key()
        holds_data = schema.holds_data()
        if holds_data and not replace:
            raise BadInput("This installation is not empty. Add --replace to replace its data.")
        refuse_while_site_runs()
        removals = _read_later_backups(source, contents)
        is_same_site = holds_data and secret.is_databases_key(contents.secret_key)
        if holds_data:
            replaced = back_up_before("restore")
            click.echo(f"What was here is saved in {replaced}.")
            if is_same_site:
                with ZipFile(replaced) as archive:
                    removals.read(archive)
        settings.SECRET_KEY = contents.secret_key
        if not os.environ.get(SECRET_VARIABLE):
            secret.stage_key(contents.secret_key)
        with all_or_nothing():
            load_archive(source)
            repeated = removals.repeat()
            for school in School.objects.all():
                with school_scope(school.pk):
                    log(school, None, Topic.ACCESS, RESTORED(when=f"{made:%H:%M %d/%m/%Y}"))
            secret.record_key(contents.secret_key)
            refresh_statistics()
        secret.settle_key()
    click.echo(f"Restored the site as it was on {made:%Y-%m-%d at %H:%M}.")
    for words, count in repeated.items():
        if count:
            click.echo(f"{words}: {count}.")
    # Version 0.1 kept no record of erasures, so some that followed a backup of its time may be unknown.
    if not (is_same_site and Erasure._meta.label_lower in contents.tables):
        click.echo("No full record of later erasures was here: any student erased since then may be back.")
    click.echo("Each principal's home page asks them to check erasures, consents and accounts.")


def _read_later_backups(source: Path, restored: ArchiveOrigin) -> Removals:
    """The site's automatic ones, and those beside the source: they outlive a database that is lost.

    A date in the future came from a wrong clock. Such a backup may be earlier or later, and never has the last word.
    """
    later, removals, now = [], Removals(), timezone.now()
    for file in {*source.resolve().parent.glob("*.zip"), *backup_folder().resolve().glob("*.zip")}:
        with suppress(OSError, *DAMAGE), ZipFile(file) as archive:
            origin = read_origin(archive)
            may_be_later = origin.made > restored.made or origin.made <= now < restored.made
            if origin.secret_key == restored.secret_key and may_be_later:
                later.append((origin.made <= now, origin.made, file))
    for *_order, file in sorted(later):
        with suppress(*DAMAGE), ZipFile(file) as archive:
            removals.read(archive)
    return removals

"""Putting a backup in the place of all that is here."""

import os
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from django.conf import settings

from apps.core.messages import BadInput
from apps.db.planner import refresh_statistics
from apps.ops import schema, secret
from apps.ops.backup.archive import check_archive, load_archive
from apps.ops.backup.automatic import back_up_before
from apps.ops.backup.removals import Removals, RepeatedRemovals, read_removals, repeat_removals
from apps.ops.maintenance import all_or_nothing, maintenance_turn, refuse_while_site_runs
from apps.schools.models import Erasure
from config.environment import SECRET_VARIABLE


class Restored(NamedTuple):
    made: datetime
    replaced_data: Path | None
    repeated: RepeatedRemovals
    knows_all_erasures: bool


def restore_archive(source: Path, *, replace: bool) -> Restored:
    """All or nothing. What was erased, withdrawn or switched off in the replaced database stays so."""
    contents = check_archive(source)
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
        replaced_data = back_up_before("restore") if holds_data else None
        is_same_site = holds_data and secret.is_databases_key(contents.secret_key)
        removals = read_removals() if is_same_site else Removals()
        settings.SECRET_KEY = contents.secret_key
        if not os.environ.get(SECRET_VARIABLE):
            secret.stage_key(contents.secret_key)
        with all_or_nothing():
            load_archive(source)
            repeated = repeat_removals(removals)
            secret.record_key(contents.secret_key)
            refresh_statistics()
        secret.settle_key()
    # Version 0.1 kept no record of erasures, so some that followed a backup of its time may be unknown.
    knows_all = is_same_site and Erasure._meta.label_lower in contents.tables
    return Restored(contents.made, replaced_data, repeated, knows_all)

"""Keeping the secret key and the database together.

National IDs and erased students are recognised by hashes made with the key, so another key would silently match
nobody. The database holds the key's digest. A restore stages its key in a file, which comes into force only once the
database names it, so that a restore that is killed leaves the old pair or the new.
"""

import hashlib
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.db import connection

from apps.core.messages import BadInput
from apps.ops.models import Installation
from config.environment import SECRET_FILE, secret_key, write_durably


def is_databases_key(key: str) -> bool:
    """True too of any key, if the database has not yet named one."""
    return _recorded_digest() in (None, _digest(key))


def record_key(key: str) -> None:
    Installation.objects.update_or_create(pk=1, defaults={"secret_digest": _digest(key)})


def stage_key(key: str) -> None:
    write_durably(_staged_file(), key)


def settle_key() -> None:
    """Take up a staged key if its restore was completed, and drop it if not."""
    staged = _staged_file()
    if staged.exists() and _digest(staged.read_text()) == _recorded_digest():
        staged.replace(staged.with_name(SECRET_FILE))
    staged.unlink(missing_ok=True)
    settings.SECRET_KEY = secret_key(settings.DATA_DIR)


def check_key() -> None:
    settle_key()
    if not is_databases_key(settings.SECRET_KEY):
        raise BadInput(
            "This database was made with another secret key. Set NANGKHIEU_SECRET_KEY to the text of the file "
            "secret-key, which is in the first data folder and in every backup. "
            "If it is lost for good, start once with: nangkhieu serve --new-key"
        )


def _recorded_digest() -> UUID | None:
    if Installation._meta.db_table not in connection.introspection.table_names():
        return None
    return Installation.objects.values_list("secret_digest", flat=True).first()


def _digest(key: str) -> UUID:
    return UUID(bytes=hashlib.sha256(key.encode()).digest()[:16])


def _staged_file() -> Path:
    return Path(settings.DATA_DIR, f"{SECRET_FILE}.restored")

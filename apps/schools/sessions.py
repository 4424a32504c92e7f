"""Django's sessions in the database, read by a prepared query, since every request reads one."""

from typing import Any

from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.utils import timezone

from apps.db.prepared import prepared

_read_session = prepared(lambda key: Session.objects.filter(pk=key).values_list("session_data", "expire_date"))


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        for data, expiry in _read_session(self.session_key):
            if expiry > timezone.now():
                return self.decode(data)
        return super().load()  # Which finds none either, and so drops the key.

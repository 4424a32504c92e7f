"""Django's sessions in the database, read by ready-made SQL: building that query cost more than running it."""

from typing import Any

from django.contrib.sessions.backends import db
from django.db import connection
from django.utils import timezone

READ_SESSION = "SELECT session_data FROM django_session WHERE session_key = %s AND expire_date > %s"


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        with connection.cursor() as cursor:
            cursor.execute(READ_SESSION, [self.session_key, connection.ops.adapt_datetimefield_value(timezone.now())])
            if row := cursor.fetchone():
                return self.decode(row[0])
        return super().load()  # Which finds none either, and so drops the key.

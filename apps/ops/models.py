from django.db import models


class Installation(models.Model):
    """One row, which says how this database is served. It is left out of backups."""

    secret_digest = models.UUIDField()
    port = models.PositiveIntegerField(default=8000)

    def __str__(self) -> str:
        return f"port {self.port}"

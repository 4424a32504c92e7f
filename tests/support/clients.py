from django.conf import settings
from django.test import Client
from django_scopes import scope


class ScopedClient(Client):
    """Its requests start with no school in scope, as in production."""

    def request(self, **request):
        with scope():
            return super().request(**request)


def client_of(user, language="en"):
    client = ScopedClient()
    client.cookies[settings.LANGUAGE_COOKIE_NAME] = language
    if user:
        client.force_login(user, "apps.schools.backend.StaffBackend")
    return client

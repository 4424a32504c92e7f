from axes.utils import reset as lift_lockouts
from django.contrib.auth.hashers import make_password

from apps.schools.models import User

ACCOUNTS = ("teacher", "principal", "principal2", "department")


def set_passwords(password: str) -> None:
    User.objects.filter(username__in=ACCOUNTS).update(password=make_password(password), is_active=True)
    lift_lockouts()

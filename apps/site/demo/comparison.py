from apps.schools.models import User


def add_comparison(admin: User) -> None:
    pass

from apps.schools.models import User


def add_round(principal: User) -> None:
    pass

from apps.schools.models import User


def add_advice(principal: User) -> None:
    pass

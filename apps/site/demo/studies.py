from apps.schools.models import User


def add_studies(principal: User) -> None:
    pass

"""Changing which schools a department has."""

from apps.schools.models import Department


def lock_school_list(department_id: int) -> None:
    """Wait for whoever else is adding schools, until this transaction ends, so that no name or code comes twice."""
    Department.objects.select_for_update(no_key=True).get(pk=department_id)

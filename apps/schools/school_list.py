"""Changing which schools a department has."""

from django.db import connection

from apps.schools.models import Department


def lock_school_list(department_id: int) -> None:
    """Wait for whoever else is adding schools, until this transaction ends, so that no name or code comes twice."""
    departments = Department.objects.select_for_update(no_key=connection.features.has_select_for_no_key_update)
    departments.get(pk=department_id)

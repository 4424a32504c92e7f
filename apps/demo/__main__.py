"""Fill an empty database with invented schools. A process of its own, since training loads Numba."""

from config.environment import start_django

start_django()

from apps.demo.filling import fill_if_empty  # noqa: E402

fill_if_empty()

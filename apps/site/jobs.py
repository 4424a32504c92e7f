from apps.site.records import chores  # noqa: F401 (importing them registers them)

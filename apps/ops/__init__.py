"""Running a site: the server, its first run, backup and health."""

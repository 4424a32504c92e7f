from django.contrib.auth.hashers import Argon2PasswordHasher


class Argon2Hasher(Argon2PasswordHasher):
    """Argon2id at the cost that OWASP's Password Storage Cheat Sheet advises: 19 MiB, two passes, one thread."""

    memory_cost = 19 * 1024
    time_cost = 2
    parallelism = 1

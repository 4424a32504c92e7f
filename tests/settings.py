import atexit
import os
import shutil
import tempfile

os.environ["NANGKHIEU_DATA"] = tempfile.mkdtemp(prefix="nangkhieu-tests-")
atexit.register(shutil.rmtree, os.environ["NANGKHIEU_DATA"], ignore_errors=True)
# The address is filled in once the tests have started their own server.
os.environ["DATABASE_URL"] = "postgresql://postgres@127.0.0.1:1/postgres"
# The shared browser keeps an event loop in the tests' thread, which Django would take for asynchronous code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
for name in ("REDIS_URL", "NANGKHIEU_URL"):
    os.environ.pop(name, None)

from config.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
DAILY_BACKUPS = 0
WHITENOISE_AUTOREFRESH = True  # Or each new client would first list every static file.

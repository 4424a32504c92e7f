"""The product as users run it: its own commands, in processes of their own."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import requests

from tests.support.services import free_port, wait_until

PASSWORD = "mat-khau-thu-2027"
COMMAND = str(Path(sys.executable).with_name("nangkhieu"))
# Most tests need neither, and each costs seconds.
CHEAP_START = {"NANGKHIEU_WARM_UP": "0", "NANGKHIEU_DAILY_BACKUPS": "0"}
PRELUDE = """
import config.environment, django_scopes
config.environment.start_django()
every_school = django_scopes.scopes_disabled()
every_school.__enter__()
"""


class Site:
    """Embedded, unless it is given DATABASE_URL and REDIS_URL."""

    def __init__(self, folder, **environment):
        self.folder = folder
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = folder.with_suffix(".log")
        self.processes = {}
        self.command = [COMMAND]
        unset = ("DJANGO_SETTINGS_MODULE", "DJANGO_ALLOW_ASYNC_UNSAFE", "DATABASE_URL", "PYTHONDONTWRITEBYTECODE")
        self.environment = {name: value for name, value in os.environ.items() if name not in unset}
        self.environment |= {"NANGKHIEU_DATA": str(folder), **CHEAP_START, **environment}

    def start(self, *command):
        self.start_web(*command)
        if "REDIS_URL" in self.environment:
            self.start_worker("quick")
            self.start_worker("long")
        return self

    def start_web(self, *command):
        web = self.spawn("web", *(command or ["serve"]), "--port", str(self.port))

        def answers():
            assert web.poll() is None, self.log.read_text()
            return requests.get(f"{self.url}/static/ui/logo.svg", timeout=60).ok

        wait_until(answers, "the web server", seconds=600, ignoring=[requests.ConnectionError])

    def start_worker(self, lane):
        self.spawn(lane, "worker", "--lane", lane)

    def spawn(self, name, *arguments):
        with self.log.open("ab") as log:
            self.processes[name] = subprocess.Popen(
                [*self.command, *arguments], env=self.environment, stdout=log, stderr=log, start_new_session=True
            )
        return self.processes[name]

    def run(self, *arguments):
        return subprocess.run([*self.command, *arguments], env=self.environment, capture_output=True, text=True)

    def kill(self, name):
        """Kill a process with all its children."""
        process = self.processes.pop(name)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def stop(self):
        for name in list(self.processes):
            self.kill(name)

    def python(self, code):
        """Run code on this site's database, with every school in scope, and return what it prints."""
        done = subprocess.run(
            [sys.executable, "-c", PRELUDE + code], env=self.environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def fill_with_demo(self):
        self.python(
            "from apps.ops import server; server.migrate(); import apps.demo.__main__\n"
            f"from apps.demo.accounts import set_passwords; set_passwords({PASSWORD!r})"
        )

    def session(self, username, password=PASSWORD):
        """Signed in, without a browser. Posts carry the CSRF token."""
        session = requests.Session()
        session.get(f"{self.url}/sign-in/")
        form = {"username": username, "password": password, "csrfmiddlewaretoken": session.cookies["csrftoken"]}
        assert session.post(f"{self.url}/sign-in/", form, allow_redirects=False).status_code == 302
        session.headers["X-CSRFToken"] = session.cookies["csrftoken"]
        return session

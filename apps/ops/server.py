"""Starting a site: its web processes, its sweeper and, without Redis, its workers."""

import subprocess
import sys
import threading
import time
import webbrowser

import click
from django.conf import settings
from django.db import connections
from django.urls import reverse

from apps.core.messages import BadInput
from apps.db.planner import refresh_statistics
from apps.jobs.doorbells import make_doorbells
from apps.jobs.models import Lane
from apps.ops import schema, secret, web
from apps.ops.backup.automatic import back_up_before
from apps.ops.maintenance import all_or_nothing, maintenance_turn, refuse_while_site_runs
from apps.ops.models import Installation
from apps.ops.processes import ChildProcess, keep_running
from apps.ops.views import setup_key
from apps.schools.models import User

# Two for quick jobs, so that one teacher's large file does not hold up another's preview.
EMBEDDED_WORKERS = ("quick", "quick", "long")


def migrate(*, new_key: bool = False) -> None:
    """Bring the database up to this version, all or nothing, after backing up what it holds."""
    if sys.platform == "win32":
        check_native_libraries()
    with maintenance_turn():
        schema.refuse_unknown(schema.applied_migrations())
        if not new_key:
            secret.check_key()
        if not schema.is_up_to_date():
            refuse_while_site_runs()
            if holds_data := schema.holds_data():
                click.echo(f"Backed up to {back_up_before('upgrade')}. Upgrading…")
            with all_or_nothing():
                if holds_data:
                    schema.migrate()
                else:
                    schema.rebuild()
                refresh_statistics()
        if new_key or not Installation.objects.exists():
            secret.record_key(settings.SECRET_KEY)


def wait_for_migrations() -> None:
    """A worker may start before the web server, which migrates."""
    while True:
        with maintenance_turn():
            schema.refuse_unknown(schema.applied_migrations())
            if schema.is_up_to_date():
                secret.check_key()
                return
        time.sleep(0.5)


def check_native_libraries() -> None:
    """A fresh Windows lacks the C++ runtime that they need, and every training would fail."""
    if subprocess.run([sys.executable, "-P", "-c", "import numba, highspy"], check=False).returncode:
        raise BadInput(
            "Numba or HiGHS cannot be loaded. Install the Microsoft Visual C++ Redistributable, from "
            "https://aka.ms/vs/17/release/vc_redist.x64.exe, and start again."
        )


def default_host() -> str:
    """An HTTPS address is served through a proxy on this computer; a plain one, directly."""
    return "0.0.0.0" if settings.PUBLIC_URL and not settings.USES_HTTPS else "127.0.0.1"


def address(port: int) -> str:
    return settings.PUBLIC_URL or f"http://127.0.0.1:{port}"


def serve(host: str, port: int, *, open_browser: bool = False) -> None:
    """Run the site until Ctrl+C. This process only watches over the others."""
    web.listen(host, port, shared=False).close()
    Installation.objects.exclude(port=port).update(port=port)
    if not User.objects.exists():
        click.echo(f"Create the first admin at {address(port)}{reverse('ops:setup')}?key={setup_key()}")
    children = [ChildProcess("apps.ops.web:serve_pages", (host, port))] * web.process_count()
    children.append(ChildProcess("apps.jobs.sweeping:sweep_for_ever"))
    if not settings.REDIS_URL:
        children += [ChildProcess("apps.jobs.workers:work", ([lane],)) for lane in EMBEDDED_WORKERS]

    def announce() -> None:
        web.wait_until_listening(host, port)
        click.echo(f"Its data folder is {settings.DATA_DIR}")
        click.echo(f"nangkhieu is running at {address(port)}/ (Ctrl+C stops it)")
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[address(port)], daemon=True).start()

    web.site_handler()  # Loaded once here, it is shared by all the forks.
    connections.close_all()
    keep_running(children, make_doorbells(Lane.values), once_started=announce)

"""The web server, with the embedded workers beside it."""

import os
import subprocess
import sys
import threading
import time
import webbrowser
from contextlib import suppress
from datetime import timedelta
from typing import Any

import click
import psutil
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import reverse
from waitress.server import create_server

from apps.core.messages import BadInput
from apps.jobs.models import Lane
from apps.jobs.repeating import repeat
from apps.jobs.sweeping import start_sweeping
from apps.ops import schema
from apps.ops.backup.automatic import back_up_before
from apps.ops.views.setup import setup_key
from apps.schools.models import User

# -P: a folder called `config` or `apps` in the working directory must not stand in for ours.
PYTHON = [sys.executable, "-P", "-m"]
BEHIND_PROXY: dict[str, Any] = {"url_scheme": "https", "trusted_proxy": "*", "trusted_proxy_headers": "x-forwarded-for"}


def migrate() -> None:
    """Bring the database up to this version, after backing up what it holds."""
    schema.refuse_unknown(schema.applied_migrations())
    if not schema.is_up_to_date():
        if schema.holds_data():
            click.echo(f"Backed up to {back_up_before('upgrade')}.")
        schema.migrate()


def wait_for_migrations() -> None:
    """A worker may start before the web server, which migrates."""
    while not schema.is_up_to_date():
        time.sleep(1)


def run_module(name: str) -> None:
    if subprocess.run([*PYTHON, name], check=False).returncode:
        raise SystemExit(1)


def default_host() -> str:
    """An HTTPS address is served through a proxy on this computer; a plain one, directly."""
    return "0.0.0.0" if settings.PUBLIC_URL and not settings.USES_HTTPS else "127.0.0.1"


def address(port: int) -> str:
    return settings.PUBLIC_URL or f"http://127.0.0.1:{port}"


def serve(host: str, port: int, *, open_browser: bool = False) -> None:
    try:
        server = create_server(
            get_wsgi_application(),
            host=host,
            port=port,
            threads=8,
            connection_limit=500,
            max_request_body_size=settings.MAX_REQUEST_BYTES,
            # Smaller bodies stay in memory, so that a full disk cannot cut off an upload without a message.
            inbuf_overflow=16 * 2**20,
            **(BEHIND_PROXY if settings.USES_HTTPS else {}),
        )
    except OSError as error:
        raise BadInput("Cannot listen on port {port}: {reason}.", port=port, reason=str(error.strerror)) from error
    if not settings.REDIS_URL:
        _keep_workers_running()
    start_sweeping()
    if not User.objects.exists():
        click.echo(f"Create the first admin at {address(port)}{reverse('ops:setup')}?key={setup_key()}")
    click.echo(f"nangkhieu is running at {address(port)}/ (Ctrl+C stops it)")
    if open_browser:
        threading.Thread(target=webbrowser.open, args=[address(port)], daemon=True).start()
    server.run()


def exit_with(parent_pid: int) -> None:
    """End this process when the server does, even if the server is killed."""

    def wait_and_exit() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent_pid).wait()
        os._exit(0)

    threading.Thread(target=wait_and_exit, daemon=True).start()


def _keep_workers_running() -> None:
    workers: dict[Lane, subprocess.Popen[bytes]] = {}

    def start_missing_workers() -> None:
        for lane in Lane:
            if lane not in workers or workers[lane].poll() is not None:
                workers[lane] = subprocess.Popen(
                    [*PYTHON, "config", "worker", "--lane", lane, "--parent", str(os.getpid())]
                )

    repeat(start_missing_workers, timedelta(seconds=2), at_once=True)

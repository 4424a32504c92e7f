"""`nangkhieu demo`."""

import os
import secrets
import subprocess
import sys

import click

from apps.ops.commands import port_option
from config.environment import data_folder, start_django


@click.command()
@port_option
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
def demo(port: int, no_browser: bool) -> None:
    """Serve invented schools on this computer."""
    # The demo must never reach a real installation's data.
    os.environ["NANGKHIEU_DATA"] = str(data_folder() / "demo")
    for name in ("DATABASE_URL", "REDIS_URL", "NANGKHIEU_URL"):
        os.environ.pop(name, None)
    start_django()
    from apps.demo.accounts import ACCOUNTS, set_passwords
    from apps.ops import server
    from apps.schools.models import User

    server.migrate()
    # -P: a folder called `config` or `apps` in the working directory must not stand in for ours.
    if not User.objects.exists() and subprocess.call([sys.executable, "-P", "-m", "apps.demo"]):
        raise SystemExit(1)
    password = os.environ.get("NANGKHIEU_DEMO_PASSWORD") or secrets.token_urlsafe(9)
    set_passwords(password)
    click.echo(f"Accounts: {', '.join(ACCOUNTS)}\nPassword: {password}")
    server.serve("127.0.0.1", port, open_browser=not no_browser)

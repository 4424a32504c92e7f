"""The `nangkhieu` command."""

import io
import sys
from pkgutil import resolve_name
from typing import Any

import click

from apps.core.messages import BadInput

# Named, not imported: a command pays only for the libraries that it uses.
COMMANDS = {
    "demo": "apps.demo.commands:demo",
    "serve": "apps.ops.commands:serve",
    "worker": "apps.ops.commands:worker",
    "health": "apps.ops.commands:health",
    "reset-link": "apps.ops.commands:reset_link",
    "inspect": "apps.imports.commands:inspect",
    "reducts": "apps.mining.commands.reducts:reducts",
    "tree": "apps.mining.commands.tree:tree",
    "outlook": "apps.mining.commands.outlook:outlook",
    "seats": "apps.rounds.commands:seats",
    "backup": "apps.ops.backup.commands:backup",
    "restore": "apps.ops.backup.commands:restore",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return resolve_name(COMMANDS[cmd_name]) if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BadInput as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands)
@click.version_option(package_name="nangkhieu")
def main() -> None:
    """Guide each student to the right electives."""
    # A redirected stream on Windows defaults to a code page without Vietnamese letters.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", line_buffering=True)

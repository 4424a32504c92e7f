from pathlib import Path

import click

from config.environment import start_django


@click.command()
@click.argument("file", type=click.Path(path_type=Path), default=".")
def backup(file: Path) -> None:
    """Write everything to one archive, while the site runs.

    FILE may be a folder, and is the present one by default.
    """
    start_django()
    from django.conf import settings

    from apps.ops import schema, secret
    from apps.ops.backup.archive import DRAFT_SUFFIX, write_archive
    from apps.ops.backup.automatic import dated_name
    from apps.ops.maintenance import maintenance_turn

    target = file / dated_name("nangkhieu") if file.is_dir() else file
    if target.exists():
        raise click.ClickException(f"{target} already exists. Choose another name.")
    with maintenance_turn():
        if not schema.holds_data():
            raise click.ClickException(f"There is nothing to back up: the database of {settings.DATA_DIR} is empty.")
        secret.check_key()
    for draft in target.parent.glob(f"nangkhieu-*.zip{DRAFT_SUFFIX}"):
        draft.unlink(missing_ok=True)
    write_archive(target)
    click.echo(f"Wrote {target}. It holds students' data: keep it private.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Replace the data that is here, after backing it up.")
def restore(file: Path, replace: bool) -> None:
    """Load an archive, into SQLite or PostgreSQL. Stop the site first."""
    start_django()
    from apps.ops.backup.restoring import restore_archive

    restore_archive(file, replace=replace)
    click.echo("Start the site with: nangkhieu serve")

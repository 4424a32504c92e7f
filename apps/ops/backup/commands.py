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

    from apps.ops import schema
    from apps.ops.backup.archive import write_archive
    from apps.ops.backup.automatic import dated_name

    target = file / dated_name("nangkhieu") if file.is_dir() else file
    if target.exists():
        raise click.ClickException(f"{target} already exists. Choose another name.")
    if not schema.holds_data():
        raise click.ClickException(f"There is nothing to back up: the database of {settings.DATA_DIR} is empty.")
    try:
        write_archive(target)
    except OSError as error:
        raise click.ClickException(f"Cannot write {target}: {error.strerror}.") from error
    click.echo(f"Wrote {target}. It holds students' data: keep it private.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Replace the data that is here, after backing it up.")
def restore(file: Path, replace: bool) -> None:
    """Load an archive, into SQLite or PostgreSQL. Stop the site first."""
    start_django()
    from apps.ops import schema
    from apps.ops.backup.archive import check_archive, load_archive
    from apps.ops.backup.automatic import back_up_before

    check_archive(file)
    if schema.holds_data():
        if not replace:
            raise click.ClickException("This installation is not empty. Add --replace to replace its data.")
        click.echo(f"What was here is saved in {back_up_before('restore')}.")
    load_archive(file)
    click.echo("Restored. Start the site with: nangkhieu serve")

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
    from django.utils import timezone

    from apps.ops.backup.restoring import restore_archive

    restored = restore_archive(file, replace=replace)
    if restored.replaced_data:
        click.echo(f"What was here is saved in {restored.replaced_data}.")
    click.echo(f"Restored the site as it was on {timezone.localtime(restored.made):%Y-%m-%d at %H:%M}.")
    if count := restored.repeated.erasures:
        click.echo(f"Students erased since then, and now erased again: {count}.")
    if count := restored.repeated.withdrawals:
        click.echo(f"Consents withdrawn since then, and now withdrawn again: {count}.")
    if count := restored.repeated.accounts:
        click.echo(f"Accounts switched off since then, and now switched off again: {count}.")
    if not restored.knows_all_erasures:
        click.echo("No full record of later erasures was here: any student erased since then may be back.")
        click.echo("Tell each principal, who should also check consents and accounts.")
    click.echo("Start the site with: nangkhieu serve")

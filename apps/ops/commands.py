"""The commands that run the site."""

import click

from config.environment import start_django

port_option = click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)


@click.command()
@port_option
@click.option("--host", help="The address to listen on.  [default: this computer only, unless NANGKHIEU_URL is http]")
@click.option("--new-key", is_flag=True, help="Go on with another secret key, if the first is lost for good.")
def serve(port: int, host: str | None, new_key: bool) -> None:
    """Serve your own schools."""
    start_django()
    from apps.ops import server

    server.migrate(new_key=new_key)
    server.serve(host or server.default_host(), port)


@click.command()
@click.option("--lane", "lanes", type=click.Choice(["quick", "long"]), multiple=True, help="[default: both]")
def worker(lanes: tuple[str, ...]) -> None:
    """Run background jobs: a Celery worker where REDIS_URL is set."""
    start_django()
    from apps.jobs.models import Lane
    from apps.jobs.workers import work
    from apps.ops.server import wait_for_migrations

    wait_for_migrations()
    work([Lane(lane) for lane in lanes or Lane])


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(["database", "queue", "quick_worker", "long_worker"]))
def health(parts: tuple[str, ...]) -> None:
    """Say whether the database, queue and workers answer."""
    start_django()
    from apps.ops.health import check_health

    found = {part: is_up for part, is_up in check_health().items() if part in parts or not parts}
    for part, is_up in found.items():
        click.echo(f"{part}: {'up' if is_up else 'DOWN'}")
    raise SystemExit(0 if all(found.values()) else 1)


@click.command()
@click.argument("username")
@click.option("--lost-phone", is_flag=True, help="Also switch off the user's two-step sign-in.")
def reset_link(username: str, lost_phone: bool) -> None:
    """Print a link with which a user sets a new password."""
    start_django()
    from apps.ops import server
    from apps.ops.models import Installation
    from apps.schools.accounts import issue_link, link_path, switch_off_two_step
    from apps.schools.models import User

    server.migrate()
    person = User.objects.filter(username=User.normalize_username(username), is_active=True).first()
    if person is None:
        raise click.ClickException(f"There is no active account called {username}.")
    if lost_phone:
        switch_off_two_step(person, None)
    issue_link(person, None)
    click.echo(server.address(Installation.objects.get().port) + link_path(person))

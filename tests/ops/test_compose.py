"""The compose file's own commands, settings and health checks, run as plain processes after the docs' recipe."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest
import redis
import requests
import yaml

from tests.support.services import AS_POSTGRES, Postgres, free_port, postgres_program, wait_until

ROOT = Path(__file__).parents[2]
COMPOSE = (ROOT / "docker-compose.yml").read_text()


def follow_the_recipe(folder):
    """Gives the variables of the .env that the docs' command makes. No shell takes part, so any shell will do."""
    [recipe] = re.findall(r"^python (-c .*\.env.*)", (ROOT / "docs/operations.md").read_text(), re.MULTILINE)
    subprocess.run([sys.executable, *shlex.split(recipe)], cwd=folder, capture_output=True)
    return dict(line.split("=") for line in (folder / ".env").read_text().splitlines())


def with_variables(text, variables):
    """As compose fills in ${NAME:-default} and ${NAME:?error}."""

    def value(found):
        name, sign, default = found.groups()
        return variables[name] if sign == "?" else variables.get(name, default or '""')

    return re.sub(r"\$\{(\w+):([-?])([^}]*)\}", value, text)


def test_it_starts_only_with_passwords_which_a_second_try_does_not_overwrite(tmp_path):
    variables = follow_the_recipe(tmp_path)
    assert follow_the_recipe(tmp_path) == variables
    for name in ("POSTGRES_PASSWORD", "REDIS_PASSWORD"):
        with pytest.raises(KeyError, match=name):
            with_variables(COMPOSE, {other: value for other, value in variables.items() if other != name})


@pytest.mark.slow
def test_the_services_start_from_nothing_and_turn_healthy(make_site, tmp_path):
    site, database = make_site(), Postgres()
    database.execute("CREATE ROLE nangkhieu LOGIN")
    database.execute("CREATE DATABASE nangkhieu OWNER nangkhieu")
    database.stop()
    # Only addresses differ from the containers': all is on loopback, on free ports.
    text = re.sub(r"@(database|redis):", "@127.0.0.1:", COMPOSE).replace("0.0.0.0", "127.0.0.1")
    ports = {"8000": site.port, "5432": database.port, "6379": free_port()}
    text = re.sub("|".join(ports), lambda port: str(ports[port[0]]), text)
    services = yaml.safe_load(with_variables(text, follow_the_recipe(tmp_path)))["services"]
    services["database"]["command"] += ["-D", database.folder, "-p", str(database.port), "-h", "127.0.0.1", "-k", ""]
    services["redis"]["command"] += ["--bind", "127.0.0.1"]
    folders = [Path(sys.executable).parent, Path(shutil.which(postgres_program("initdb"))).parent, os.environ["PATH"]]
    database_log = tmp_path / "database.log"

    def options(name):
        path = os.pathsep.join(map(str, folders))
        user = AS_POSTGRES if name == "database" else {}
        return {"env": {**site.environment, "PATH": path, **services[name]["environment"]}, **user}

    def start(name):
        with (database_log if name == "database" else site.log).open("ab") as log:
            command = services[name]["command"]
            site.processes[name] = subprocess.Popen(command, start_new_session=True, stderr=log, **options(name))

    def is_healthy(name):
        check = services[name]["healthcheck"]["test"][1:]
        return not subprocess.run(check, capture_output=True, **options(name)).returncode

    try:
        for wave in (["database", "redis"], ["web", "worker", "quick-worker"]):
            for name in wave:
                start(name)
            for name in wave:
                wait_until(lambda name=name: is_healthy(name), name)
        # Outside the containers, the site is reached only through the published port.
        [published] = [port for service in services.values() for port in service.get("ports", [])]
        assert requests.get(f"http://{published.rpartition(':')[0]}").url == f"{site.url}/setup/"

        with pytest.raises(redis.AuthenticationError):
            redis.Redis("127.0.0.1", ports["6379"], retry=None).ping()
        with pytest.raises(psycopg.errors.NotNullViolation):
            database.execute("CREATE TABLE marks (name text, mark real NOT NULL); INSERT INTO marks VALUES ('Dao')")
        assert ("violates not-null" in database_log.read_text(), "Dao" in database_log.read_text()) == (True, False)

        site.kill("redis")
        assert requests.get(f"{site.url}/health/").json()["queue"] is False
        database.process = site.processes.pop("database")
        database.stop()
        assert requests.get(f"{site.url}/health/").json()["database"] is False
        assert not any(map(is_healthy, services))
    finally:
        site.stop()
        database.close()

"""The compose file's own commands, settings and health checks, run as plain processes."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import requests
import yaml

from tests.support.services import AS_POSTGRES, Postgres, free_port, postgres_program, wait_until

ROOT = Path(__file__).parents[2]
COMPOSE = (ROOT / "docker-compose.yml").read_text()


def test_there_are_no_default_secrets_and_the_image_is_not_root():
    assert set(re.findall(r"\$\{\w+_PASSWORD(..)", COMPOSE)) == {":?"}
    assert re.findall(r"^USER (\S+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE) == ["nangkhieu"]
    published = [port for service in yaml.safe_load(COMPOSE)["services"].values() for port in service.get("ports", [])]
    assert published == ["127.0.0.1:8000:8000"]


def test_the_services_start_from_nothing_and_turn_healthy(make_site):
    site, database = make_site(), Postgres()
    database.execute("CREATE ROLE nangkhieu LOGIN")
    database.execute("CREATE DATABASE nangkhieu OWNER nangkhieu")
    database.stop()
    # Only addresses differ from the containers': all is on loopback, on free ports.
    text = re.sub(r"\$\{\w+_PASSWORD[^}]*\}", "chosen-password", COMPOSE).replace("${NANGKHIEU_URL:-}", '""')
    text = re.sub(r"@(database|redis):", "@127.0.0.1:", text).replace("0.0.0.0", "127.0.0.1")
    ports = {"8000": site.port, "5432": database.port, "6379": free_port()}
    services = yaml.safe_load(re.sub("|".join(ports), lambda port: str(ports[port[0]]), text))["services"]
    services["database"]["command"] += ["-D", database.folder, "-p", str(database.port), "-h", "127.0.0.1", "-k", ""]
    services["redis"]["command"] += ["--bind", "127.0.0.1"]
    folders = [Path(sys.executable).parent, Path(shutil.which(postgres_program("initdb"))).parent, os.environ["PATH"]]

    def options(name):
        path = os.pathsep.join(map(str, folders))
        user = AS_POSTGRES if name == "database" else {}
        return {"env": {**site.environment, "PATH": path, **services[name]["environment"]}, **user}

    def wait_until_healthy(name):
        check = services[name]["healthcheck"]["test"][1:]
        wait_until(lambda: not subprocess.run(check, capture_output=True, **options(name)).returncode, name, 600)

    try:
        for wave in (["database", "redis"], ["worker", "quick-worker", "web"]):
            for name in wave:
                site.processes[name] = subprocess.Popen(
                    services[name]["command"], start_new_session=True, **options(name)
                )
            for name in wave:
                wait_until_healthy(name)
        assert requests.get(site.url).url == f"{site.url}/setup/"
        site.kill("redis")
        assert requests.get(f"{site.url}/health/").json()["queue"] is False
        database.process = site.processes.pop("database")
        database.stop()
        assert requests.get(f"{site.url}/health/").json()["database"] is False
    finally:
        site.stop()
        database.close()

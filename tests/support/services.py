"""Real PostgreSQL and Redis servers on loopback, owned by the tests."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psycopg
import redis

# PostgreSQL refuses to run as root.
AS_POSTGRES = {"user": "nobody", "cwd": "/"} if os.geteuid() == 0 else {}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, what, seconds=180, ignoring=()):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(*ignoring):
            if result := condition():
                return result
        time.sleep(0.05)
    raise TimeoutError(f"Gave up waiting for {what}")


def postgres_program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return str(debian[-1]) if debian else name


class Postgres:
    def __init__(self, durable=False):
        self.folder = Path(tempfile.mkdtemp(prefix="nangkhieu-postgres-"))
        self.port = free_port()
        self.options = [] if durable else ["-c", "fsync=off"]
        if AS_POSTGRES:
            shutil.chown(self.folder, AS_POSTGRES["user"])
        initdb = [postgres_program("initdb"), self.folder, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale"]
        subprocess.run([*initdb, "--no-sync"], check=True, capture_output=True, **AS_POSTGRES)
        self.start()

    def start(self):
        command = [postgres_program("postgres"), "-D", self.folder, "-p", str(self.port), "-h", "127.0.0.1"]
        command += ["-k", self.folder, *self.options]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **AS_POSTGRES)
        wait_until(lambda: self.execute("SELECT 1") or True, "PostgreSQL", ignoring=[psycopg.OperationalError])

    def stop(self):
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)

    def url(self, database):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def create_database(self, template="template0"):
        name = f"site_{uuid.uuid4().hex}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return name


class Redis:
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)
        self.start()

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=tempfile.gettempdir())
        wait_until(self.client.ping, "Redis", ignoring=[redis.ConnectionError])

    def stop(self):
        self.process.kill()
        self.process.wait()

import signal
import subprocess
import sys

KILL_AT = """
import os, pkgutil, signal, sys
from config.environment import start_django
start_django()
target, calls, *arguments = sys.argv[1:]
owner, _, name = target.rpartition(".")
owner, calls = pkgutil.resolve_name(owner), int(calls)
original = getattr(owner, name)
def counted(*arguments, **options):
    global calls
    if not (calls := calls - 1):
        os.kill(os.getpid(), signal.SIGKILL)
    return original(*arguments, **options)
setattr(owner, name, counted)
from config.cli import main
main(arguments)
"""


def run_until_killed(site, function, *arguments, calls=1):
    """Run a command, which is killed as it calls this function for the n-th time. False if it never does."""
    command = [sys.executable, "-c", KILL_AT, function, str(calls), *arguments]
    return subprocess.run(command, env=site.environment, timeout=300).returncode == -signal.SIGKILL

"""Print every benchmark's tables, or those of some: python -m benchmarks [NAME...]"""

import argparse
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent
NAMES = sorted(
    [file.parent.name for file in FOLDER.glob("*/__main__.py")]
    + [file.stem for file in FOLDER.glob("[!_]*.py") if "\ndef main(" in file.read_text(encoding="utf-8")]
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}; by default all")
    names = parser.parse_args().names or NAMES
    if unknown := [name for name in names if name not in NAMES]:
        parser.error(f"There is no benchmark called {unknown[0]}. Choose from {', '.join(NAMES)}.")
    failed = []
    # A process each, since several start Django on a database of their own.
    for name in names:
        print(f"\n## {name}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False).returncode:
            failed.append(name)
    if failed:
        raise SystemExit(f"These benchmarks failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()

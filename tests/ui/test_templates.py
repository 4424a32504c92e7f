import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
TEMPLATES = sorted(ROOT.glob("templates/**/*.*"))
LONGEST_LINE = 160  # djlint wraps at 120, but leaves alone what it cannot break


def test_no_line_is_too_long_to_read():
    long = [
        f"{file.relative_to(ROOT)}:{number}"
        for file in TEMPLATES
        for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), start=1)
        if len(line) > LONGEST_LINE
    ]
    assert long == []


def test_templates_keep_to_the_layers_of_the_apps():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    layers = settings["tool"]["importlinter"]["contracts"][0]["layers"]
    uses = {
        (str(file.relative_to(ROOT / "templates")), app)
        for file in TEMPLATES
        for app in re.findall(r"""{% (?:include|extends|static) ["'](\w+)/""", file.read_text(encoding="utf-8"))
        if app in layers and file.parent != ROOT / "templates"  # The error pages belong to no app.
    }
    assert uses
    assert {(file, app) for file, app in uses if layers.index(app) < layers.index(Path(file).parts[0])} == set()

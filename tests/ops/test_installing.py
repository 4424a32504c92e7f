"""The package as a school gets it: in a clean environment, away from the checkout."""

import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.ops.stored import STORED
from tests.support.gradebooks import grade_sheet
from tests.support.sites import PASSWORD
from tests.support.visitor import Visitor

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
PRIMARY_BUTTON = "//main//form//button[contains(@class, 'primary')]"


def install_wheel_with_locked_versions(folder):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    install = ["install", "--quiet", "--no-compile", "--constraint", ROOT / "requirements.txt", *folder.glob("*.whl")]
    subprocess.run([folder / "bin/pip", *install], check=True)


def install_from_git_with_lowest_versions(folder):
    """The floors that pyproject.toml states."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--python", folder]
    subprocess.run([*install, "--resolution", "lowest-direct", "-r", ROOT / "pyproject.toml"], check=True)
    subprocess.run([*install, "--no-deps", f"git+{ROOT.as_uri()}"], check=True)


@pytest.mark.parametrize("install", [install_wheel_with_locked_versions, install_from_git_with_lowest_versions])
def test_the_installed_demo_runs_the_main_job(install, make_site, browser, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    install(tmp_path / "environment")

    site = make_site(NANGKHIEU_DEMO_PASSWORD=PASSWORD)
    site.command = [tmp_path / "environment/bin/nangkhieu"]
    restored = site.run("restore", STORED / "backup-1.zip")
    assert restored.returncode == 0, restored.stderr
    principal = Visitor(site.start("demo", "--no-browser"), "principal")
    assert not principal.upload(grade_sheet(40)).press("//button[@id='confirm']").wait().has_failed
    model_page = principal.open("/models/train/").press(PRIMARY_BUTTON).wait().path
    assert not principal.open("/advice/new/").press(PRIMARY_BUTTON).wait().has_failed
    assert principal.page.xpath("//a[starts-with(@href, '/advice/students/')]")

    page = browser.open(site, "principal")
    page.goto(model_page)
    expect(page.locator("main")).to_contain_text("NẾU")
    expect(page.locator("#tree svg").first).to_be_visible()
    assert page.evaluate("""async () => (await document.fonts.load('1em "Be Vietnam Pro"', 'ệ')).length && !!htmx""")

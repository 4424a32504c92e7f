"""The package as a school gets it: in a clean environment, away from the checkout."""

import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.gradebooks import grade_sheet
from tests.support.sites import PASSWORD
from tests.support.visitor import Visitor

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
PRIMARY_BUTTON = "//main//form//button[contains(@class, 'primary')]"


def build_wheel(folder):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize("source", [build_wheel, lambda folder: f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_the_installed_demo_runs_the_main_job(source, make_site, browser, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    programs = tmp_path / "environment/bin"
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    install = ["install", "--quiet", "--no-compile", "--constraint", ROOT / "requirements.txt", source(tmp_path)]
    subprocess.run([programs / "pip", *install], check=True)

    site = make_site(NANGKHIEU_DEMO_PASSWORD=PASSWORD)
    site.command = [programs / "nangkhieu"]
    assert "restore" in site.run("--help").stdout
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

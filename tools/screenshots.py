"""Redraw the docs' pictures from the demo, in both languages: python -m tools.screenshots"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from tests.support.browser import Browser, launch_chromium
from tests.support.sites import Site

ROOT = Path(__file__).parents[1]
ADDRESSES = """
from apps.electives.models import Recommendation
from apps.modeling.models import StoredModel
from apps.rounds.models import Round
from apps.schools.models import User
school = User.objects.get(username="principal").school
clear = Recommendation.objects.filter(school=school, doubt="", decision="", batch__basis="outlook")
advice = clear.order_by("-batch__grade", "-margin").first()
model = StoredModel.objects.filter(school=school, source="tree").last()
for shown in (model, advice, advice.student, Round.objects.filter(school=school).first()):
    print(shown.get_absolute_url())
"""


def views(browser: Browser, site: Site, language: str) -> Iterator[tuple[str, Page]]:
    model, advice, student, wishes = site.python(ADDRESSES).split()
    page = browser.open(site, "principal", language=language)
    for name, address in {"home": "/", "advice": advice, "student": student, "round": wishes}.items():
        page.goto(address)
        yield name, page
    page.goto("/reports/?subject=math")
    page.select_option("#group", index=1)
    page.wait_for_selector("#summary .chosen")
    yield "report", page
    page.goto(model)
    page.locator("#drawing").evaluate("section => scrollTo(0, section.offsetTop - 24)")
    yield "tree", page
    page.goto("/imports/")
    page.set_input_files("[name=files]", ROOT / "tests/data/gradebooks/summary-lower-secondary.xlsx")
    page.wait_for_selector("#confirm, #questions")
    yield "preview", page
    page = browser.open(site, "department", language=language)
    page.goto("/compare/?subject=physics")
    yield "comparison", page


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        site, browser = Site(Path(folder, "site")), Browser(launch_chromium(playwright))
        site.fill_with_demo()
        try:
            site.start()
            for language in ("vi", "en"):
                for name, view in views(browser, site, language):
                    view.screenshot(path=ROOT / f"docs/images/{language}/{name}.png")
        finally:
            site.stop()


if __name__ == "__main__":
    main()

"""A real Chromium. Any script error, refused content or request to another host fails the test."""

import os
import shutil
from urllib.parse import urlsplit

from axe_playwright_python.sync_playwright import Axe

from tests.support.sites import PASSWORD

DESKTOP = {"width": 1366, "height": 860}
PHONE = {"width": 390, "height": 844}
PATIENCE_MS = 1000 * int(os.environ.get("BROWSER_PATIENCE_SECONDS", "90"))


def launch_chromium(playwright):
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    return playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


class Browser:
    def __init__(self, chromium):
        self.chromium = chromium
        self.faults = []

    def open(self, site, username=None, *, password=PASSWORD, language="vi", size=DESKTOP):
        """A window of its own on the home page, signed in if a username is given. Paths are relative to the site."""
        context = self.chromium.new_context(base_url=site.url, viewport=size)
        context.set_default_timeout(PATIENCE_MS)
        if language != "vi":
            context.add_cookies([{"name": "django_language", "value": language, "url": site.url}])
        context.on("weberror", lambda error: self.faults.append(str(error.error)))
        context.on("console", self._note_refused_content)
        context.on("request", self._note_other_host)
        page = context.new_page()
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto("/")
        if username:
            page.fill("[name=username]", username)
            page.fill("[name=password]", password)
            page.press("[name=password]", "Enter")
            page.wait_for_selector("#sidebar", state="attached")
        return page

    def _note_refused_content(self, message):
        if "Content Security Policy" in message.text:
            self.faults.append(message.text)

    def _note_other_host(self, request):
        if urlsplit(request.url).hostname not in ("127.0.0.1", None):
            self.faults.append(f"requested {request.url}")


def page_faults(page):
    """Serious accessibility violations, and whether the page is wider than a phone."""
    page.wait_for_load_state()
    found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
    faults = [
        f"{violation['id']}: {violation['nodes'][0]['html'][:200]}"
        for violation in found
        if violation["impact"] in ("serious", "critical")
    ]
    size = page.viewport_size
    page.set_viewport_size(PHONE)
    if page.evaluate("document.documentElement.scrollWidth") > PHONE["width"]:
        faults.append("wider than a phone")
    page.set_viewport_size(size)
    return faults

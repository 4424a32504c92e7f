"""A real Chromium. Any script error, refused content or request to another host fails the test."""

import os
import shutil
from urllib.parse import urlsplit

from axe_playwright_python.base import AXE_SCRIPT

from tests.support.sites import PASSWORD

DESKTOP = {"width": 1366, "height": 860}
PHONE = {"width": 390, "height": 844}
PATIENCE_MS = 1000 * int(os.environ.get("BROWSER_PATIENCE_SECONDS", "90"))
# The shell is Chromium without its windows and toolbars, and opens a page in half the time.
PROGRAMS = (os.environ.get("CHROMIUM", ""), "chromium-headless-shell", "chromium", "chromium-browser")
ARGUMENTS = [
    "--disable-gpu",
    "--disable-quic",
    "--in-process-gpu",
    # No page lives long enough to repay optimising its scripts.
    "--js-flags=--no-turbofan --no-maglev --no-flush-bytecode --single-threaded-gc --min-semi-space-size=64",
]
LOAD_AXE = f"window.loadAxe = () => {{{AXE_SCRIPT}\n}}; null"
SERIOUS_VIOLATIONS = """async () => {
    loadAxe();
    // Parsing the same few colours again and again is a third of axe's work.
    const {Color} = axe.commons.color, parse = Color.prototype.parseString, parsed = {};
    Color.prototype.parseString = function (text) {
        const {r, g, b, alpha} = (parsed[text] ??= parse.call(new Color(), text));
        return Object.assign(this, {r, g, b, alpha});
    };
    const lesser = axe._audit.rules.filter(rule => ["minor", "moderate"].includes(rule.impact));
    const rules = Object.fromEntries(lesser.map(rule => [rule.id, {enabled: false}]));
    const {violations} = await axe.run({rules, reporter: "no-passes", selectors: false, preload: false});
    return violations.map(({id, nodes}) => `${id}: ${nodes[0].html.slice(0, 200)}`);
}"""


def launch_chromium(playwright):
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    return playwright.chromium.launch(executable_path=program, args=ARGUMENTS)


class Browser:
    def __init__(self, chromium):
        self.chromium = chromium
        self.faults = []

    def open(self, site, username=None, *, password=PASSWORD, language="vi", size=DESKTOP):
        """A window of its own on the home page, signed in if a username is given. Paths are relative to the site."""
        context = self.chromium.new_context(base_url=site.url, viewport=size)
        context.set_default_timeout(PATIENCE_MS)
        context.add_init_script(LOAD_AXE)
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
    faults = page.evaluate(SERIOUS_VIOLATIONS)
    size = page.viewport_size
    page.set_viewport_size(PHONE)
    if page.evaluate("document.documentElement.scrollWidth") > PHONE["width"]:
        faults.append("wider than a phone")
    page.set_viewport_size(size)
    return faults

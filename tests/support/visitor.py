"""Someone who uses a running site over HTTP, without a browser."""

import time
from urllib.parse import urlsplit

from lxml import html

from tests.support.sites import PASSWORD


class Visitor:
    def __init__(self, site, username, password=PASSWORD):
        self.site = site
        self.session = site.session(username, password)

    def open(self, path):
        return self._show(self.session.get(self.site.url + path, timeout=120))

    def upload(self, content, name="diem.csv"):
        return self._show(self.session.post(f"{self.site.url}/imports/", files={"files": (name, content)}, timeout=600))

    def form_of(self, button, **changes):
        """Where pressing the button at this XPath would post, and what."""
        [pressed, *_] = self.page.xpath(button)
        form = next(pressed.iterancestors("form"))
        values = [(name, value) for name, value in form.form_values() if name not in changes]
        if pressed.get("name"):
            values.append((pressed.get("name"), pressed.get("value", "")))
        return pressed.get("formaction") or form.get("action") or self.path, [*values, *changes.items()]

    def press(self, button, **changes):
        return self.post(*self.form_of(button, **changes))

    def post(self, path, values):
        return self._show(self.session.post(self.site.url + path, values, timeout=120))

    def wait(self, seconds=600, pause=0.05):
        """Watch a job's page until it leads on to the result or offers to try again."""
        deadline = time.monotonic() + seconds
        while self.page.xpath("//*[@id='progress'][@hx-get]"):
            assert time.monotonic() < deadline, "The progress bar is still spinning."
            time.sleep(pause)
            self.open(self.path)
        return self

    @property
    def has_failed(self):
        return self.path.startswith("/jobs/")

    @property
    def text(self):
        return " ".join(self.page.find(".//main").text_content().split())

    def _show(self, response):
        response.raise_for_status()
        self.path = urlsplit(response.url).path
        self.page = html.fromstring(response.text)
        return self

"""Someone who uses a running site over HTTP, without a browser."""

import re
import time
from urllib.parse import urljoin, urlsplit

from lxml import html

from tests.support.sites import PASSWORD


class Visitor:
    def __init__(self, site, username, password=PASSWORD):
        self.site = site
        self.session = site.session(username, password)

    def open(self, path):
        return self._show(self.session.get(self.site.url + path, timeout=120))

    def upload(self, content, name="diem.csv"):
        sent = self.session.post(f"{self.site.url}/imports/", files={"files": (name, content)}, timeout=600)
        return self._show(sent).wait(pause=0.02)

    def form_of(self, button, **changes):
        """Where pressing the button at this XPath would post, and what."""
        [pressed, *_] = self.page.xpath(button)
        form = next(pressed.iterancestors("form"))
        values = [(name, value) for name, value in form.form_values() if name not in changes]
        if pressed.get("name"):
            values.append((pressed.get("name"), pressed.get("value", "")))
        return urljoin(self.path, pressed.get("formaction") or form.get("action")), [*values, *changes.items()]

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

    def crawl(self):
        """Follow links from the home page. Returns one address of each kind of page; none may be broken."""
        waiting, seen, pages = ["/"], {"/"}, []
        while waiting:
            response = self.session.get(self.site.url + (address := waiting.pop(0)), timeout=120)
            assert response.ok, f"{address} gave {response.status_code}"
            if response.headers["Content-Type"].startswith("text/html"):
                pages.append(address)
                for link in html.fromstring(response.text).xpath("//a[starts-with(@href, '/')]/@href"):
                    if (kind := re.sub(r"\d+", "0", urlsplit(link).path)) not in seen:
                        seen.add(kind)
                        waiting.append(link)
        return pages

    @property
    def has_failed(self):
        return bool(re.fullmatch(r"/jobs/[^/]+/", self.path))

    @property
    def text(self):
        return " ".join(self.page.find(".//main").text_content().split())

    def _show(self, response):
        response.raise_for_status()
        self.path = urlsplit(response.url).path
        self.page = html.fromstring(response.text)
        return self

import logging
import sys

import psutil
import requests

from config.logs import PrivateFormatter
from tests.support.services import wait_until


def test_with_nothing_set_the_site_is_private(make_site):
    site = make_site().start()
    processes = psutil.Process(site.processes["web"].pid).children()
    listening = {each.laddr.ip for process in processes for each in process.net_connections() if not each.raddr}
    assert listening == {"127.0.0.1"}
    assert [path for path in [site.folder, *site.folder.rglob("*")] if path.stat().st_mode & 0o077] == []
    assert len((site.folder / "secret-key").read_text()) >= 50

    missing = requests.get(f"{site.url}/no-such-page/")
    assert (missing.status_code, "DEBUG" in missing.text) == (404, False)
    policy = missing.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert requests.get(site.url, headers={"Host": "another.example"}).status_code == 400
    wait_until(lambda: requests.get(f"{site.url}/health/").ok, "the embedded workers")


def test_one_setting_serves_https_and_passes_the_deployment_check(make_site):
    site = make_site(NANGKHIEU_URL="https://truong.example")
    check = "from django.core.management import call_command; call_command('check', deploy=True, fail_level='WARNING')"
    assert "no issues" in site.python(check)

    site.start()
    [link] = [word for word in site.log.read_text().split() if word.startswith("https://truong.example/setup/")]
    page = requests.get(link.replace("https://truong.example", site.url), headers={"Host": "truong.example"})
    assert page.status_code == 200
    assert "Secure" in page.headers["Set-Cookie"]
    assert page.headers["Strict-Transport-Security"] == "max-age=31536000"


def test_logs_keep_where_it_went_wrong_and_drop_names_links_and_line_breaks():
    name = "Quỳnh Dao"
    try:
        try:
            {}[name]
        except KeyError as error:
            raise ValueError(name) from error
    except ValueError:
        record = logging.makeLogRecord({"msg": "Error: /p/family/secret/\nforged line", "exc_info": sys.exc_info()})
    first_line, *rest = PrivateFormatter().format(record).splitlines()
    assert first_line == "Error: /p/… forged line"
    assert all(word in "\n".join(rest) for word in ("test_safe_defaults.py", "KeyError", "ValueError"))
    assert name not in "\n".join(rest)

"""The web server and its processes, as `serve` runs them."""

import http.client
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import psutil
import pytest
import requests

from tests.ops.stored import ask, connect
from tests.support.gradebooks import grade_sheet
from tests.support.services import wait_until
from tests.support.visitor import Visitor

LOGO = "/static/ui/logo.svg"
SPAWNING = """
import multiprocessing, apps.ops.processes, config.cli
apps.ops.processes.CONTEXT = multiprocessing.get_context("spawn")
config.cli.main()
"""
NEVER_LOOKING = """
import config.cli, config.environment
config.environment.start_django()
import apps.jobs.workers
apps.jobs.workers.SECONDS_BETWEEN_LOOKS = 3600
config.cli.main()
"""


def children_of(site):
    return psutil.Process(site.processes["web"].pid).children()


def web_processes(site):
    return [child for child in children_of(site) if any(each.laddr for each in child.net_connections("tcp"))]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_idle_and_slow_browsers_hold_up_no_one_and_every_process_takes_its_share(make_site):
    site = make_site(NANGKHIEU_WEB_PROCESSES="2").start()
    wait_until(lambda: len(web_processes(site)) == 2, "both web processes")
    with ExitStack() as held:
        idle = [held.enter_context(closing(http.client.HTTPConnection("127.0.0.1", site.port))) for _ in range(700)]
        for connection in idle:
            connection.request("GET", LOGO)
            connection.getresponse().read()
        for slow in idle[:50]:
            slow.request("POST", "/imports/", b"the start", {"Content-Length": "100000"})
        assert requests.get(f"{site.url}/setup/", timeout=60).ok
        assert min(len(process.net_connections("tcp")) for process in web_processes(site)) > 200
        idle[-1].request("GET", LOGO)
        assert idle[-1].getresponse().status == 200


def test_pages_open_while_writers_and_sign_ins_wait(small_site):
    site = small_site
    site.environment["NANGKHIEU_WEB_PROCESSES"] = "1"
    principal = site.start().session("principal")
    with connect(site) as an_import, ThreadPoolExecutor(20) as people:
        an_import.execute("BEGIN IMMEDIATE")
        waiting = [people.submit(site.session, "principal") for _ in range(10)]
        files = {"files": ("diem.csv", grade_sheet(2))}
        waiting += [people.submit(principal.post, f"{site.url}/imports/", files=files) for _ in range(10)]
        time.sleep(1)
        assert all(principal.get(f"{site.url}/students/", timeout=30).ok for _ in range(5))
        assert not any(each.done() for each in waiting)
        an_import.execute("ROLLBACK")
    assert all(each.result() for each in waiting)


def test_static_files_too_much_and_a_busy_port(make_site):
    site = make_site().start()
    for _fresh_then_remembered in range(2):
        for encoding in ("gzip", "identity"):
            answer = requests.get(site.url + LOGO, headers={"Accept-Encoding": encoding})
            assert (answer.headers.get("Content-Encoding", "identity"), "<svg" in answer.text) == (encoding, True)
    assert requests.get(site.url + LOGO, headers={"If-None-Match": answer.headers["ETag"]}).status_code == 304

    refusal = requests.post(f"{site.url}/imports/", (bytes(2**20) for _ in range(129)))
    assert (refusal.status_code, "tổng cộng 128 MB" in refusal.text) == (413, True)

    assert "is in use" in make_site().run("serve", "--port", str(site.port)).stderr


def request_for_first_admin(site):
    session = requests.Session()
    session.get(f"{site.url}/setup/")
    form = {"level": "department", "name": "Sở", "full_name": "Quản Trị", "username": "quantri"}
    form |= dict.fromkeys(["new_password1", "new_password2"], "hoa-phuong-do-77")
    form["csrfmiddlewaretoken"] = session.cookies["csrftoken"]
    return session.prepare_request(requests.Request("POST", f"{site.url}/setup/", data=form))


def test_the_first_admin_is_made_once_however_often_the_button_is_pressed(empty_site):
    request = request_for_first_admin(empty_site.start())
    with ThreadPoolExecutor(4) as hands:
        answers = hands.map(lambda _: requests.Session().send(request, allow_redirects=False), range(4))
        assert max(answer.status_code for answer in answers) == 302
    assert ask(empty_site, "SELECT count(*) FROM schools_department") == 1


def test_a_request_whose_body_never_comes_whole_is_not_acted_on(make_site):
    site = make_site().start()
    session, request = requests.Session(), request_for_first_admin(site)
    with closing(http.client.HTTPConnection("127.0.0.1", site.port)) as connection:
        connection.request("POST", "/setup/", request.body, {**request.headers, "Content-Length": "9999"})
        connection.sock.shutdown(socket.SHUT_WR)
        assert connection.sock.recv(100) == b""
    assert session.get(f"{site.url}/setup/").url.endswith("/setup/")
    session.send(request)
    assert ask(site, "SELECT count(*) FROM schools_user") == 1


def test_an_embedded_worker_is_woken_and_does_not_wait_for_its_next_look(small_site):
    small_site.command = [sys.executable, "-c", NEVER_LOOKING]
    principal = Visitor(small_site.start(), "principal")
    for number in range(3):
        assert principal.upload(grade_sheet(2, f"8N{number}")).page.xpath("//button[@id='confirm']")


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_process_that_dies_is_replaced_and_none_outlives_the_server(make_site, ending):
    site = make_site().start()
    first = wait_until(lambda: requests.get(f"{site.url}/health/").ok and children_of(site), "the workers")
    for child in first:
        child.kill()
    wait_until(lambda: len(set(children_of(site)) - set(first)) == len(first), "new processes")
    wait_until(lambda: requests.get(f"{site.url}/setup/").ok, "the site", ignoring=[requests.ConnectionError])

    children = children_of(site)
    site.processes["web"].send_signal(ending)
    assert site.processes["web"].wait() == (0 if ending == signal.SIGTERM else -ending)
    wait_until(lambda: all(map(has_ended, children)), "the children to exit with the server")


def test_where_processes_cannot_be_forked_they_are_spawned(small_site):
    """As on Windows and macOS."""
    small_site.command = [sys.executable, "-c", SPAWNING]
    small_site.environment["NANGKHIEU_WEB_PROCESSES"] = "1"
    assert Visitor(small_site.start(), "principal").upload(grade_sheet(2)).page.xpath("//button[@id='confirm']")

"""A web process. An event loop holds the connections and receives each request whole; a few threads run Django.

So an idle or slow browser costs no thread, and the threads' database connections last. Django's own ASGI handler
would start a thread, and connect, for every request.
"""

import asyncio
import errno
import os
import socket
import sys
import time
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import cache
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

import uvicorn
from django.conf import settings
from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.base import BaseHandler
from django.core.signals import request_started
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.gzip import re_accepts_gzip
from django.template.loader import render_to_string
from django.urls import reverse

from apps.core.messages import BadInput
from apps.ui.errors import is_disk_full
from apps.ui.middleware import page_defaults

Event = dict[str, Any]
Receive = Callable[[], Awaitable[Event]]
Send = Callable[[Event], Awaitable[None]]

# Each kind of request has threads of its own: neither a crowd signing in, nor writers who wait for a lock, can keep
# anyone from reading. Eight processes of eight threads fit PostgreSQL's usual 100 connections.
READING_THREADS, WRITING_THREADS, SIGN_IN_THREADS = 4, 3, 1
MOST_PROCESSES = 8
# Longer than a proxy keeps an idle connection, so that it never sends a request into one that is being closed.
IDLE_SECONDS = 130
BACKLOG = 4096
# Linux shares a port's connections evenly among processes. Other systems do not, and get one process.
CAN_SHARE_PORT = sys.platform == "linux"
PARTIAL_OR_CONDITIONAL = {b"range", b"if-none-match", b"if-modified-since"}


class Reply(NamedTuple):
    status: int
    headers: list[tuple[bytes, bytes]]
    body: bytes


class Refused(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


def process_count() -> int:
    if sys.platform != "linux":
        return 1
    return settings.WEB_PROCESSES or min(len(os.sched_getaffinity(0)), MOST_PROCESSES)


def listen(host: str, port: int, *, shared: bool) -> socket.socket:
    """Unless it is to be shared with this site's other processes, a port that anyone else listens on is refused."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    # On Windows, SO_REUSEADDR would take over a port that is in use.
    options = [getattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_REUSEADDR), socket.SO_KEEPALIVE]
    if shared and CAN_SHARE_PORT:
        options.append(socket.SO_REUSEPORT)
    for option in options:
        listener.setsockopt(socket.SOL_SOCKET, option, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        if error.errno == errno.EADDRINUSE:
            raise BadInput(
                "Port {port} is in use. Stop what uses it, or give another with --port.", port=port
            ) from error
        raise BadInput("Cannot listen on port {port}: {reason}.", port=port, reason=str(error.strerror)) from error
    return listener


def wait_until_listening(host: str, port: int) -> None:
    """For a minute at most."""
    for _ in range(1200):
        with suppress(OSError):
            socket.create_connection(({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port), 1).close()
            return
        time.sleep(0.05)


def serve_pages(host: str, port: int) -> None:
    if sys.platform == "linux":
        import resource

        # The usual limit of 1,024 open files is the connections of 200 families.
        _usual, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    config = uvicorn.Config(
        Application(),
        interface="asgi3",
        http="httptools",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=settings.USES_HTTPS,
        forwarded_allow_ips="*",
        backlog=BACKLOG,
        timeout_keep_alive=IDLE_SECONDS,
        timeout_graceful_shutdown=5,
    )
    uvicorn.Server(config).run([listen(host, port, shared=True)])


@cache
def site_handler() -> BaseHandler:
    handler = BaseHandler()
    handler.load_middleware()
    reverse(settings.LOGIN_URL)  # Imports every view.
    return handler


class Application:
    """The ASGI application."""

    def __init__(self) -> None:
        self.readers = ThreadPoolExecutor(READING_THREADS)
        self.writers = ThreadPoolExecutor(WRITING_THREADS)
        self.sign_ins = ThreadPoolExecutor(SIGN_IN_THREADS)
        self.sign_in_path = reverse(settings.LOGIN_URL)
        self.static_files: dict[tuple[str, bool], Reply] = {}

    async def __call__(self, scope: Event, receive: Receive, send: Send) -> None:
        if settings.USES_HTTPS:
            scope["scheme"] = "https"
        static_key = _static_key(scope)
        reply = self.static_files.get(static_key) if static_key else None
        if reply is None:
            try:
                reply = await self._ask_django(scope, receive)
            except (ConnectionAbortedError, TimeoutError):
                reply = Reply(408, [(b"Connection", b"close")], b"")
            if static_key and reply.status == 200:
                self.static_files[static_key] = reply
        await send({"type": "http.response.start", "status": reply.status, "headers": reply.headers})
        await send({"type": "http.response.body", "body": reply.body})

    async def _ask_django(self, scope: Event, receive: Receive) -> Reply:
        run = asyncio.get_running_loop().run_in_executor
        body = SpooledTemporaryFile(settings.FILE_UPLOAD_MAX_MEMORY_SIZE)  # noqa: SIM115
        with _closed_even_on_a_full_disk(body):
            try:
                await _receive_body(receive, body)
            except Refused as refusal:
                return await run(self.readers, _error_page, ASGIRequest(scope, body), refusal.status)
            if scope["method"] not in ("GET", "HEAD") and scope["path"] != self.sign_in_path:
                return await run(self.writers, _answer, scope, body, lambda: False)
            # In a crowd people reload, and the page that they no longer wait for is not worth making.
            departure = asyncio.ensure_future(receive())
            threads = self.sign_ins if scope["method"] == "POST" else self.readers
            try:
                return await run(threads, _answer, scope, body, departure.done)
            finally:
                departure.cancel()


@contextmanager
def _closed_even_on_a_full_disk(body: IO[bytes]) -> Iterator[None]:
    try:
        yield
    finally:
        with suppress(OSError):
            body.close()


def _static_key(scope: Event) -> tuple[str, bool] | None:
    """What alone decides the answer, for a plain request for a static file."""
    if settings.DEBUG or scope["method"] != "GET" or not scope["path"].startswith(settings.STATIC_URL):
        return None
    headers = dict(scope["headers"])
    if PARTIAL_OR_CONDITIONAL & headers.keys():
        return None
    return scope["path"], bool(re_accepts_gzip.search(headers.get(b"accept-encoding", b"").decode("latin1")))


async def _receive_body(receive: Receive, body: IO[bytes]) -> None:
    """A body that is refused is still read to its end and dropped, since only then does a browser show the answer."""
    size, refusal, has_more = 0, None, True
    while has_more:
        async with asyncio.timeout(IDLE_SECONDS):
            event = await receive()
        if event["type"] == "http.disconnect":
            raise ConnectionAbortedError
        size, has_more = size + len(event["body"]), event["more_body"]
        if size > settings.MAX_REQUEST_BYTES:
            refusal = Refused(413)
        if not refusal:
            try:
                body.write(event["body"])
                body.flush()
            except OSError as error:
                refusal = Refused(507 if is_disk_full(error) else 500)
    if refusal:
        raise refusal
    body.seek(0)


def _answer(scope: Event, body: IO[bytes], has_left: Callable[[], bool]) -> Reply:
    if has_left():
        raise ConnectionAbortedError
    request_started.send(sender=Application, scope=scope)
    return _reply(site_handler().get_response(ASGIRequest(scope, body)))


def _error_page(request: ASGIRequest, status: int) -> Reply:
    def view(request: HttpRequest) -> HttpResponse:
        context = {"megabytes": settings.MAX_REQUEST_BYTES // 2**20}
        return HttpResponse(render_to_string(f"{status}.html", context), status=status)

    return _reply(page_defaults(view)(request))


def _reply(response: HttpResponseBase) -> Reply:
    cookies = [("Set-Cookie", cookie.OutputString()) for cookie in response.cookies.values()]
    headers = [(name.encode(), value.encode("latin1")) for name, value in [*response.items(), *cookies]]
    with closing(response):
        return Reply(response.status_code, headers, b"".join(response))

"""Static files: compressed, and kept by browsers until they change."""

from functools import cache
from pathlib import Path
from typing import Any
from zlib import crc32

from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import StaticFilesStorage
from django.http import HttpRequest, HttpResponseBase
from django.views.decorators.gzip import gzip_page
from whitenoise.middleware import WhiteNoiseMiddleware

TEXT = (".css", ".js", ".svg")


class VersionedStorage(StaticFilesStorage):
    """Django's own hashed names would need `collectstatic`, a step that an installation does not have."""

    @cache  # noqa: B019 - there is one storage, for the life of the process
    def url(self, name: str) -> str:
        if not (path := finders.find(name)):
            raise FileNotFoundError(name)
        return f"{super().url(name)}?v={crc32(Path(path).read_bytes()):x}"


class StaticFilesMiddleware(WhiteNoiseMiddleware):
    """Only these files are compressed: the size of a compressed page could betray what is on it."""

    def serve(self, static_file: Any, request: HttpRequest) -> HttpResponseBase:
        response = super().serve(static_file, request)
        if response.status_code == 200 and request.path.endswith(TEXT):
            return gzip_page(lambda request: response)(request)
        return response

import gzip
from pathlib import Path

from django.contrib.staticfiles import finders
from django.templatetags.static import static

from apps.ui.static_files import VersionedStorage


def test_styles_come_compressed_and_are_kept_but_pages_are_neither(client, db):
    style = client.get(static("ui/base.css"), headers={"Accept-Encoding": "gzip"})
    assert gzip.decompress(style.getvalue()) == Path(finders.find("ui/base.css")).read_bytes()
    assert "max-age=31536000" in style["Cache-Control"]
    page = client.get("/sign-in/", headers={"Accept-Encoding": "gzip"}, follow=True)
    assert "Content-Encoding" not in page
    assert "no-store" in page["Cache-Control"]


def test_a_changed_file_has_a_new_address_after_a_restart(settings, tmp_path):
    settings.STATICFILES_DIRS = [tmp_path]
    (tmp_path / "page.css").write_text("old")
    before = VersionedStorage().url("page.css")
    assert VersionedStorage().url("page.css") == before
    (tmp_path / "page.css").write_text("new")
    assert VersionedStorage().url("page.css") != before

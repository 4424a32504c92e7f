import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from apps.core.messages import BadInput
from apps.ops.server import check_native_libraries
from config.environment import secret_key, windows_data_folder

STORE = "Packages/PythonSoftwareFoundation.Python.3.12_qbz5n2kfra8p0/LocalCache/Local/nangkhieu"


@pytest.mark.parametrize(
    ("earlier", "chosen"), [(None, "nangkhieu-data"), (STORE, "nangkhieu-data"), ("nangkhieu", "Local/nangkhieu")]
)
def test_on_windows_data_is_kept_out_of_the_stores_package_and_earlier_data_is_found(tmp_path, earlier, chosen):
    if earlier:
        (tmp_path / "Local" / earlier).mkdir(parents=True)
        (tmp_path / "Local" / earlier / "secret-key").write_text("the key")
    for _first_then_later_start in range(2):
        assert windows_data_folder(tmp_path, tmp_path / "Local") == tmp_path / chosen
    assert list(tmp_path.rglob("secret-key")) == ([tmp_path / chosen / "secret-key"] if earlier else [])


def test_processes_that_start_together_agree_on_a_key_even_on_a_disk_without_links(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "link")
    with ThreadPoolExecutor(8) as starts:
        assert len(set(starts.map(secret_key, [tmp_path] * 8))) == 1
    assert stat.S_IMODE((tmp_path / "secret-key").stat().st_mode) == 0o600


def test_a_key_from_the_environment_needs_no_file_and_must_be_long(tmp_path, monkeypatch):
    monkeypatch.setenv("NANGKHIEU_SECRET_KEY", "0123456789" * 5)
    assert (secret_key(tmp_path), list(tmp_path.iterdir())) == ("0123456789" * 5, [])
    monkeypatch.setenv("NANGKHIEU_SECRET_KEY", "secret")
    with pytest.raises(SystemExit, match="at least 50"):
        secret_key(tmp_path)


def test_a_missing_c_runtime_is_named_with_its_remedy(tmp_path, monkeypatch):
    check_native_libraries()
    (tmp_path / "numba.py").write_text("raise ImportError('DLL load failed')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(BadInput, match="Visual C"):
        check_native_libraries()

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from apps.mining import kernels
from apps.mining.table import CodedColumn

ASK = """
from apps.mining.kernels import kernel
from inner import answer
@kernel()
def ask():
    return answer()
"""
REPORT = "import outer; print(outer.ask(), sum(outer.ask._compiled.stats.cache_misses.values()))"


def start_asking(folder):
    """A process that prints the kernel's answer, and how often it compiled."""
    program = f"import sys; sys.path.append({str(folder)!r}); {REPORT}"
    return subprocess.Popen([sys.executable, "-B", "-c", program], stdout=subprocess.PIPE, text=True)


def test_a_kernel_is_compiled_by_one_of_two_processes_and_again_when_a_helper_changes(tmp_path):
    (tmp_path / "outer.py").write_text(ASK)
    helper = "from apps.mining.kernels import helper\n@helper\ndef answer():\n    return {}\n"
    (tmp_path / "inner.py").write_text(helper.format(1))
    both = [start_asking(tmp_path), start_asking(tmp_path)]
    assert sorted(each.communicate()[0] for each in both) == ["1 0\n", "1 1\n"]
    (tmp_path / "inner.py").write_text(helper.format(2))
    assert start_asking(tmp_path).communicate()[0] == "2 1\n"


def test_a_first_start_leaves_the_compiling_to_another_process(tmp_path):
    program = (
        "import subprocess; from apps.mining import fitting; "
        "subprocess.Popen = lambda command, **streams: print(command[-1]); fitting.warm_up_aside()"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", program], env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    )
    assert b"warm_up()" in printed
    assert not list(tmp_path.rglob("*.nbi"))


def test_no_module_compiles_by_another_way():
    mining = Path(kernels.__file__).parents[1]
    users = {file.name for file in mining.rglob("*.py") if "from numba" in file.read_text(encoding="utf-8")}
    assert users == {"compiling.py", "intrinsics.py"}


@pytest.mark.parametrize("values", [3, 255, 256, 5000, 25_000])
def test_long_columns_are_coded_as_sorting_would(values):
    random = np.random.default_rng(values)
    numbers = random.choice([*(np.arange(values - 1) / 10 + 0.1), 0.0, -0.0, np.nan, -np.nan], 30_000)
    column = CodedColumn.from_numbers("x", numbers)
    np.testing.assert_array_equal(column.values, np.unique(numbers[~np.isnan(numbers)]))
    np.testing.assert_array_equal(column.decode(), numbers)

import subprocess
import sys

import numpy as np
import pytest

from apps.mining.table import Column


def test_a_change_to_a_helper_in_another_file_is_not_hidden_by_the_cache(tmp_path):
    (tmp_path / "outer.py").write_text(
        "from apps.mining.kernels import Kernel\nfrom inner import answer\n@Kernel\ndef ask():\n    return answer()\n"
    )
    program = f"import sys; sys.path.append({str(tmp_path)!r}); import outer; print(outer.ask())"
    for answer in (1, 22):
        (tmp_path / "inner.py").write_text(
            f"from apps.mining.kernels import helper\n@helper\ndef answer():\n    return {answer}\n"
        )
        assert int(subprocess.check_output([sys.executable, "-c", program])) == answer


@pytest.mark.parametrize("values", [3, 255, 256, 5000, 25_000])
def test_long_columns_are_coded_as_sorting_would(values):
    random = np.random.default_rng(values)
    numbers = random.choice([*(np.arange(values - 1) / 10 + 0.1), 0.0, -0.0, np.nan, -np.nan], 30_000)
    column = Column.from_numbers("x", numbers)
    np.testing.assert_array_equal(column.values, np.unique(numbers[~np.isnan(numbers)]))
    np.testing.assert_array_equal(column.decode(), numbers)

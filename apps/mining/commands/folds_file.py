"""The file that `--folds` names: each row's fold, on a line of its own."""

from pathlib import Path

import numpy as np

from apps.core.messages import BadInput
from apps.sheets.delimited import decode


def read_folds(path: Path, rows: int) -> np.ndarray:
    lines = decode(path.read_bytes()).split()
    if len(lines) == rows + 1 and not lines[0].isdecimal():
        del lines[0]  # a header
    if stray := next((line for line in lines if not (line.isdecimal() and len(line) < 10)), None):
        raise BadInput("A file of folds has a whole number on each line, not “{value}”.", value=stray[:40])
    if len(lines) != rows:
        raise BadInput("There are {folds} fold numbers for {rows} rows.", folds=len(lines), rows=rows)
    return np.array([int(line) for line in lines])

import re

import numpy as np
import pytest
import zxingcpp

from apps.ui.qr_codes import qr_code


@pytest.mark.parametrize("text", ["https://truong.example/p/w/abcdefghijklmnopqrstuv/", "otpauth://totp/x?secret=" * 6])
def test_a_scanner_reads_the_drawn_code(text):
    rows = re.findall(r"M0 \d+\.5((?:h1|m1 0)+)", qr_code(text, "label"))
    modules = np.array([[255 * (move == "m") for move in re.findall("[hm]", row)] for row in rows], np.uint8)
    assert modules[:4].all() and modules[:, :4].all()  # the margin that scanners need
    assert zxingcpp.read_barcode(modules.repeat(4, 0).repeat(4, 1)).text == text

"""QR codes, drawn as SVG."""

import numpy as np
import zxingcpp
from django.utils.html import format_html
from django.utils.safestring import SafeString


def qr_code(text: str, label: str, pixels: int = 112) -> SafeString:
    # Any mask gives a valid code, and trying all eight is most of the work when a whole grade is printed.
    code = zxingcpp.create_barcode(text, zxingcpp.BarcodeFormat.QRCode, ec_level="M", data_mask=2)
    modules = np.array(code.to_image())  # 0 is dark, and the white margin is included
    rows = b"".join(b"M0 %d.5%b" % (at, row.tobytes()) for at, row in enumerate(modules))
    path = rows.replace(b"\x00", b"h1").replace(b"\xff", b"m1 0")  # Draw a dark module, and skip a light one.
    return format_html(
        '<svg class="qr" role="img" aria-label="{0}" width="{1}" height="{1}" viewBox="0 0 {2} {2}" '
        'shape-rendering="crispEdges"><rect width="{2}" height="{2}" fill="#fff"/><path stroke="#000" d="{3}"/></svg>',
        label,
        pixels,
        len(modules),
        SafeString(path.decode()),
    )

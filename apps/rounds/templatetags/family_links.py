import segno
from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

register = template.Library()

QUIET_ZONE = 4  # modules of white around a QR code


@register.simple_tag
def qr_code(url: str) -> SafeString:
    # Any mask gives a valid code, and trying all eight is most of the work when a whole grade is printed.
    matrix = segno.make_qr(url, error="m", mask=2).matrix
    rows = "".join(f"M{QUIET_ZONE} {QUIET_ZONE + at}.5{modules.decode()}" for at, modules in enumerate(matrix))
    path = SafeString(rows.replace("\x01", "h1").replace("\x00", "m1 0"))  # Draw a dark module, and skip a light one.
    return format_html(
        '<svg class="qr" role="img" aria-label="{0}" width="112" height="112" viewBox="0 0 {1} {1}" '
        'shape-rendering="crispEdges"><rect width="{1}" height="{1}" fill="#fff"/><path stroke="#000" d="{2}"/></svg>',
        _("QR code of the private link"),
        len(matrix) + 2 * QUIET_ZONE,
        path,
    )

"""What a person sees in a workbook and the parser does not report: what is hidden, number formats, blank formulas.

The sheets' XML is searched, not parsed, since parsing it in Python would take five times as long as all the rest.
"""

import io
import posixpath
import re
import struct
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from xml.etree import ElementTree

from apps.sheets.grid import Sheet, column_index

SAMPLED_BYTES = 500_000  # of a sheet, to learn its columns' formats: several hundred rows
SAMPLED_ODS_ROWS = 500
_BUILT_IN_FORMATS = {2: "0.00", 4: "#,##0.00"}
_FIXED_POINT = re.compile(r"[#,0]*[.]([0#]{1,2})(?![0#%eE])")
# With two digits it is a mark or a row's number, such as 08.
_PADDED = re.compile(r"(0{3,})(?:;|$)")
_HIDDEN = re.compile(rb' hidden="(?:1|true)"')
_ATTRIBUTE = re.compile(rb' (\w+)="(\d+)"')
_ADDRESS = re.compile(rb' r="([A-Z]{1,3})(\d+)"')
# Its result is missing, or else 0. A result that is an empty text has t="str".
_BLANK_FORMULA = re.compile(
    rb"<(?:\w+:)?c( [^<>]*)><(?:\w+:)?f(?: [^<>]*/>|[^<>]*>[^<]*</(?:\w+:)?f>)"
    rb"(?:<(?:\w+:)?v ?/>|<(?:\w+:)?v>(0?)</(?:\w+:)?v>)?</(?:\w+:)?c>"
)
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >]")
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_VALUE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value"
_ODS_DECIMALS = re.compile(rb':value="\d+\.(\d+)"[^<>]*><\w+:p>\d+[.,](\d\d?)<')
_ODS_PADDED = re.compile(rb':value="[1-9]\d*"[^<>]*><\w+:p>0\d\d+<')
# The types of an .xls file's records.
_END, _SHEET, _FORMAT, _STYLE, _ROW, _COLUMNS = 0x0A, 0x85, 0x41E, 0xE0, 0x208, 0x7D
_NUMBER, _SHORT_NUMBER, _SHORT_NUMBERS, _RESULT = 0x203, 0x27E, 0xBD, 0x06


def add_appearance(data: bytes, sheets: list[Sheet]) -> list[Sheet]:
    by_name = {sheet.name: sheet for sheet in sheets}
    if data.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        seen = (
            _look_at_ods(archive, by_name) if "content.xml" in archive.namelist() else _look_at_xlsx(archive, by_name)
        )
    else:
        seen = _look_at_xls(data, by_name)
    return list((by_name | {sheet.name: sheet for sheet in seen}).values())


def _look_at_xlsx(archive: zipfile.ZipFile, sheets: Mapping[str, Sheet]) -> Iterator[Sheet]:
    members = {name.lower(): name for name in archive.namelist()}

    def read(path: str) -> bytes:
        name = members.get(posixpath.join("xl", path).lstrip("/").lower())
        return archive.read(name) if name else b"<absent/>"

    book, styles = ElementTree.fromstring(read("workbook.xml")), ElementTree.fromstring(read("styles.xml"))
    paths = {link.get("Id"): link.get("Target", "") for link in ElementTree.fromstring(read("_rels/workbook.xml.rels"))}
    formats = {int(each.get("numFmtId", 0)): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
    numbered = [int(each.get("numFmtId", 0)) for each in styles.iterfind("{*}cellXfs/*")]
    places, widths = _count_digits(_FIXED_POINT, numbered, formats), _count_digits(_PADDED, numbered, formats)
    awaits_calculation = book.find("{*}calcPr[@fullCalcOnLoad]") is not None
    for entry in book.iterfind("{*}sheets/*"):
        if not (sheet := sheets.get(entry.get("name", ""))) or not sheet.rows:
            continue
        xml = read(paths[next(value for name, value in entry.items() if name.endswith("}id"))])
        for found in re.finditer(f' s="({"|".join(map(str, widths))})"'.encode(), xml) if widths else ():
            if address := _ADDRESS.search(xml, xml.rfind(b"<", 0, found.start()), xml.find(b">", found.end())):
                _pad(sheet, int(address[2]) - 1, column_index(address[1].decode()), widths[int(found[1])])
        rows, columns = [], []
        for found in _HIDDEN.finditer(xml):
            start = max(found.start() - 500, 0)
            tag = xml[start : found.start()].rpartition(b"<")[2] + xml[found.end() : found.end() + 500].split(b">")[0]
            numbers = {name: int(number) for name, number in _ATTRIBUTE.findall(tag)}
            if b"min" in numbers:
                columns.append(range(numbers[b"min"] - 1, numbers[b"max"]))
            elif b"r" in numbers:
                rows.append(range(numbers[b"r"] - 1, numbers[b"r"]))
        yield _hide(sheet, rows, columns)._replace(
            decimals=_usual_places(_find_rounded(xml[:SAMPLED_BYTES], places) if places else ()),
            unsaved_formulas=_blank_unsaved_formulas(xml, sheet, awaits_calculation),
        )


def _find_rounded(xml: bytes, places: Mapping[int, int]) -> Iterator[tuple[int, int]]:
    """The column and the decimals shown of each number that has two or more."""
    cell = rb' r="([A-Z]{1,3})\d+"(?: t="n")? s="(\d+)"[^<>]{0,99}>(?:<f[^<]*(?:</f>)?)?<v>\d{1,3}\.\d\d'
    for (letters, style), count in Counter(re.findall(cell, xml)).items():
        if int(style) in places:
            yield from [(column_index(letters.decode()), places[int(style)])] * count


def _blank_unsaved_formulas(xml: bytes, sheet: Sheet, awaits_calculation: bool) -> tuple[tuple[int, int], ...]:
    """Programs that write formulas cannot work them out. Some write no result, and some write 0 for every one."""
    # Looking for a fixed text is faster than the pattern, and most sheets have none of these.
    signs = [b"</f></c>", b"/></c>", b"<v></v>", *[b"</f><v>0<"] * awaits_calculation]
    has_prefixes = b":sheetData" in xml[:SAMPLED_BYTES]
    if not (has_prefixes or (b"</f>" in xml and any(sign in xml for sign in signs))):
        return ()
    found = [each for each in _BLANK_FORMULA.findall(xml) if b't="str"' not in each[0]]
    if not (awaits_calculation and found and len(found) == len(_FORMULA.findall(xml))):
        found = [(attributes, zero) for attributes, zero in found if not zero]
    addresses = filter(None, (_ADDRESS.search(attributes) for attributes, _ in found))
    cells = tuple((int(address[2]) - 1, column_index(address[1].decode())) for address in addresses)
    for row, column in cells:
        if row < len(sheet.rows) and column < len(sheet.rows[row]):
            sheet.rows[row][column] = ""
    return cells


def _look_at_xls(data: bytes, sheets: Mapping[str, Sheet]) -> Iterator[Sheet]:
    from olefile import OleFileIO  # Only .xls files pay for this import.

    with OleFileIO(io.BytesIO(data)) as container:
        stream = container.openstream("Workbook").read()
    starts, formats, styles = {}, {}, []
    for kind, body in _read_records(stream, 0):
        if kind == _SHEET:
            starts[_read_text(body[7:])] = int.from_bytes(body[:4], "little")
        elif kind == _FORMAT:
            formats[int.from_bytes(body[:2], "little")] = _read_text(body[4:])
        elif kind == _STYLE:
            styles.append(int.from_bytes(body[2:4], "little"))
    places, widths = _count_digits(_FIXED_POINT, styles, formats), _count_digits(_PADDED, styles, formats)
    for name in starts.keys() & sheets.keys():
        rows, columns, rounded = [], [], []
        for kind, body in _read_records(stream, starts[name]):
            if kind == _ROW and body[12] & 0x20:
                rows.append(range(row := int.from_bytes(body[:2], "little"), row + 1))
            elif kind == _COLUMNS and body[8] & 1:
                first, last = struct.unpack_from("<HH", body)
                columns.append(range(first, last + 1))
            elif kind in (_NUMBER, _SHORT_NUMBER, _SHORT_NUMBERS, _RESULT) and (places or widths):
                cells = struct.iter_unpack("<H4x", body[4:-2] if kind == _SHORT_NUMBERS else body[4:10])
                row, first = struct.unpack_from("<HH", body)
                for column, (style,) in enumerate(cells, first):
                    if style in places:
                        rounded.append((column, places[style]))
                    elif style in widths:
                        _pad(sheets[name], row, column, widths[style])
        yield _hide(sheets[name], rows, columns)._replace(decimals=_usual_places(rounded))


def _read_records(stream: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    kind = None
    while kind != _END:
        kind, size = struct.unpack_from("<HH", stream, at)
        at += 4 + size
        yield kind, stream[at - size : at]


def _read_text(body: bytes) -> str:
    return body[1:].decode("utf-16-le" if body[0] & 1 else "latin-1")


def _look_at_ods(archive: zipfile.ZipFile, sheets: Mapping[str, Sheet]) -> Iterator[Sheet]:
    def find_hidden(table: ElementTree.Element, name: str) -> Iterator[range]:
        runs = _place_runs(table.iter(f"{_ODS}table-{name}"), name)
        return (run for run, each in runs if each.get(f"{_ODS}visibility", "visible") != "visible")

    content = archive.read("content.xml")
    is_rounded = any(len(kept) > len(shown) for kept, shown in _ODS_DECIMALS.findall(content[:SAMPLED_BYTES]))
    has_zeros = _ODS_PADDED.search(content, 0, SAMPLED_BYTES) or (b":formula=" in content and b':value="0"' in content)
    if is_rounded or has_zeros or b":visibility=" in content:
        for table in ElementTree.fromstring(content).iter(f"{_ODS}table"):
            if sheet := sheets.get(table.get(f"{_ODS}name", "")):
                _take_shown_texts(table, sheet)
                sheet = _hide(sheet, find_hidden(table, "row"), find_hidden(table, "column"))
                yield sheet._replace(decimals=_usual_places(_find_rounded_in_ods(table)))


def _find_rounded_in_ods(table: ElementTree.Element) -> Iterator[tuple[int, int]]:
    """The column and the decimals shown of each number that has more than it shows."""
    for row in islice(table.iter(f"{_ODS}table-row"), SAMPLED_ODS_ROWS):
        for columns, cell in _place_runs(row, "column"):
            shown = re.fullmatch(r"\d+[.,](\d\d?)", cell.findtext("{*}p", ""))
            if shown and len(cell.get(_ODS_VALUE, "").partition(".")[2]) > len(shown[1]):
                yield from ((column, len(shown[1])) for column in columns)


def _place_runs(elements: Iterable[ElementTree.Element], name: str) -> Iterator[tuple[range, ElementTree.Element]]:
    """The rows or columns that each element of an .ods table stands for."""
    end = 0
    for each in elements:
        start, end = end, end + int(each.get(f"{_ODS}number-{name}s-repeated", 1))
        yield range(start, end), each


def _take_shown_texts(table: ElementTree.Element, sheet: Sheet) -> None:
    """Only they have a code's leading zeros, or tell a formula's error or empty text from the 0 that is saved."""
    for rows, row in _place_runs(table.iter(f"{_ODS}table-row"), "row"):
        for columns, cell in _place_runs(row, "column"):
            value = cell.get(_ODS_VALUE, "")
            if cell.get(f"{_ODS}formula") if value == "0" else value.isdigit():
                shown = "".join(text for line in cell.iterfind("{*}p") for text in line.itertext()).strip()
                if not re.match(r"-?[.,]?0", shown) if value == "0" else re.fullmatch(r"0\d\d+", shown):
                    for cells in sheet.rows[rows.start : rows.stop]:
                        cells[columns.start : columns.stop] = [shown] * len(columns)


def _hide(sheet: Sheet, rows: Iterable[range], columns: Iterable[range]) -> Sheet:
    def within(runs: Iterable[range], size: int) -> tuple[int, ...]:
        return tuple(sorted({at for run in runs for at in range(max(run.start, 0), min(run.stop, size))}))

    width = len(sheet.rows[0]) if sheet.rows else 0
    return sheet._replace(hidden_rows=within(rows, len(sheet.rows)), hidden_columns=within(columns, width))


def _pad(sheet: Sheet, row: int, column: int, width: int) -> None:
    """A number that is shown with leading zeros is a code, and becomes that text."""
    cell = sheet.rows[row][column] if row < len(sheet.rows) and column < len(sheet.rows[row]) else ""
    if not isinstance(cell, str) and cell > 0 and cell % 1 == 0 and (text := f"{cell:0{width}.0f}")[0] == "0":
        sheet.rows[row][column] = text


def _count_digits(pattern: re.Pattern[str], styles: Iterable[int], formats: Mapping[int, str]) -> dict[int, int]:
    """The digits that the pattern finds in each style's format, if it fits. `styles` gives each one's format."""
    codes = (formats.get(number) or _BUILT_IN_FORMATS.get(number, "") for number in styles)
    return {style: len(found[1]) for style, code in enumerate(codes) if (found := pattern.match(code))}


def _usual_places(rounded: Iterable[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    counts: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for column, places in rounded:
        counts[column][places] += 1
    return tuple((column, counts[column].most_common(1)[0][0]) for column in sorted(counts))

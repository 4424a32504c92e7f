"""Spreadsheet files made from rows."""

import csv
import io
import zipfile
from xml.sax.saxutils import escape, quoteattr

import openpyxl


def xlsx(sheets, merged=(), hidden=(), formats=None):
    """`sheets` is the rows of one sheet, or rows by sheet name."""
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in _named(sheets).items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append([None if cell == "" else cell for cell in row])
        for cells in merged:
            sheet.merge_cells(cells)
        for cell, code in (formats or {}).items():
            sheet[cell].number_format = code
        if name in hidden:
            sheet.sheet_state = "hidden"
    workbook.save(file := io.BytesIO())
    return file.getvalue()


def ods(sheets):
    def cell(value):
        if isinstance(value, str):
            text = f'<table:table-cell office:value-type="string"><text:p>{escape(value)}</text:p></table:table-cell>'
            return text if value else "<table:table-cell/>"
        if isinstance(value, tuple):  # a formula's saved number, and the text that it shows
            saved = f'table:formula="of:=[.A1]" office:value-type="float" office:value="{value[0]}"'
            return f"<table:table-cell {saved}><text:p>{value[1]}</text:p></table:table-cell>"
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    tables = "".join(
        f"<table:table table:name={quoteattr(name)}>"
        + "".join(f"<table:table-row>{''.join(map(cell, row or ['']))}</table:table-row>" for row in rows)
        + "</table:table>"
        for name, rows in _named(sheets).items()
    )
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>{tables}"
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return file.getvalue()


def delimited(rows, separator=",", encoding="utf-8"):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue().encode(encoding)


def _named(sheets):
    return sheets if isinstance(sheets, dict) else {"Sheet1": sheets}

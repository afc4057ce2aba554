"""Write a frame as an xlsx workbook with one sheet.

Polars renders the sheet's XML (ECMA-376 SpreadsheetML) column by column, which is an order of magnitude faster than
the libraries that write cell by cell. Text is stored as inline strings, which are never evaluated.
"""

import zipfile
from typing import IO

import polars as pl

from collodrift.exceptions import OutputError

MAX_ROWS = 1_048_575
MAX_COLUMNS = 16_384
MAX_CELL_LENGTH = 32_767
BATCH_CELL_COUNT = 500_000

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN_NAMESPACE = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATIONSHIP_TYPES = f"{_SCHEMAS}/officeDocument/2006/relationships"
_RELATIONSHIPS_TAG = f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
_CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_STATIC_PARTS = {
    "[Content_Types].xml": (
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        '<Default Extension="xml" ContentType="application/xml"/>'
        f'<Override PartName="/xl/workbook.xml" ContentType="{_CONTENT_TYPE}.sheet.main+xml"/>'
        f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_CONTENT_TYPE}.worksheet+xml"/>'
        f'<Override PartName="/xl/styles.xml" ContentType="{_CONTENT_TYPE}.styles+xml"/></Types>'
    ),
    "_rels/.rels": (
        f'{_RELATIONSHIPS_TAG}<Relationship Id="rId1" Type="{_RELATIONSHIP_TYPES}/officeDocument" '
        'Target="xl/workbook.xml"/></Relationships>'
    ),
    "xl/workbook.xml": (
        f'<workbook {_MAIN_NAMESPACE} xmlns:r="{_RELATIONSHIP_TYPES}"><bookViews><workbookView/></bookViews>'
        '<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>'
    ),
    "xl/_rels/workbook.xml.rels": (
        f'{_RELATIONSHIPS_TAG}<Relationship Id="rId1" Type="{_RELATIONSHIP_TYPES}/worksheet" '
        f'Target="worksheets/sheet1.xml"/><Relationship Id="rId2" Type="{_RELATIONSHIP_TYPES}/styles" '
        'Target="styles.xml"/></Relationships>'
    ),
    # Cell format 1 is bold.
    "xl/styles.xml": (
        f'<styleSheet {_MAIN_NAMESPACE}><fonts count="2"><font><sz val="11"/><name val="Calibri"/></font>'
        '<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>'
        '<fills count="2"><fill><patternFill patternType="none"/></fill>'
        '<fill><patternFill patternType="gray125"/></fill></fills><borders count="1"><border/></borders>'
        '<cellStyleXfs count="1"><xf/></cellStyleXfs>'
        '<cellXfs count="2"><xf xfId="0"/><xf fontId="1" xfId="0" applyFont="1"/></cellXfs>'
        '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
    ),
}
# XML 1.0 forbids most control characters; SpreadsheetML writes them as _xHHHH_.
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {
    chr(code): f"_x{code:04X}_" for code in (*range(9), *range(11, 32), 0xFFFE, 0xFFFF)
}


def write_xlsx(frame: pl.DataFrame, file: IO[bytes]) -> None:
    """Write `frame` with a bold, frozen and filterable header row."""
    cell_length = frame.select(pl.max_horizontal(0, pl.col(pl.String).str.len_chars().max())).item()
    if len(frame) > MAX_ROWS or frame.width > MAX_COLUMNS or cell_length > MAX_CELL_LENGTH:
        raise OutputError(
            f"a sheet holds {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and {MAX_CELL_LENGTH:,} characters in a cell, "
            f"and this table has {len(frame):,}, {frame.width:,} and {cell_length:,}; write .tsv or .parquet"
        )
    cell_range = f"A1:{_format_column_letters(frame.width - 1)}{len(frame) + 1}"
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in _STATIC_PARTS.items():
            archive.writestr(zipfile.ZipInfo(name), _DECLARATION + content)
        with archive.open("xl/worksheets/sheet1.xml", "w", force_zip64=len(frame) * frame.width > 1e7) as sheet:
            sheet.write(_render_sheet_start(frame, cell_range).encode())
            sheet.write(_render_rows(pl.DataFrame({name: [name] for name in frame.columns}), 1, ' s="1"'))
            batch_size = BATCH_CELL_COUNT // max(frame.width, 1)
            for start in range(0, len(frame), batch_size):
                sheet.write(_render_rows(frame.slice(start, batch_size), start + 2, ""))
            sheet.write(f'</sheetData><autoFilter ref="{cell_range}"/></worksheet>'.encode())


def _format_column_letters(index: int) -> str:
    prefix = _format_column_letters(index // 26 - 1) if index >= 26 else ""
    return prefix + chr(ord("A") + index % 26)


def _render_sheet_start(frame: pl.DataFrame, cell_range: str) -> str:
    columns = []
    for number, column in enumerate(frame, 1):
        typical_length = column.str.len_chars().quantile(0.9) if column.dtype == pl.String else None
        width = max(len(column.name) + 3, min((typical_length or 6) + 2, 60))
        columns.append(f'<col min="{number}" max="{number}" width="{width}" customWidth="1"/>')
    return (
        f'{_DECLARATION}<worksheet {_MAIN_NAMESPACE}><dimension ref="{cell_range}"/>'
        '<sheetViews><sheetView workbookViewId="0">'
        '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
        f"<cols>{''.join(columns)}</cols><sheetData>"
    )


def _render_rows(frame: pl.DataFrame, first_row_number: int, attributes: str) -> bytes:
    row_number = pl.lit(pl.int_range(first_row_number, first_row_number + len(frame), eager=True).cast(pl.String))
    cells = []
    for index, dtype in enumerate(frame.dtypes):
        value = pl.nth(index)
        text = value.cast(pl.String)
        escaped_text = text.str.replace_all(r"_(x[0-9A-Fa-f]{4}_)", "_x005F_${1}").str.replace_many(_ESCAPES)
        content = pl.format(' t="inlineStr"><is><t xml:space="preserve">{}</t></is></c>', escaped_text)
        if dtype.is_integer():
            content = pl.format("><v>{}</v></c>", text)
        elif dtype.is_float():  # a sheet has no infinite numbers, so those stay text
            content = pl.when(value.is_finite()).then(pl.format("><v>{}</v></c>", text)).otherwise(content)
        elif dtype == pl.Boolean:
            content = pl.format(' t="b"><v>{}</v></c>', value.cast(pl.UInt8))
        cells.append(pl.format(f'<c r="{_format_column_letters(index)}{{}}"{attributes}{{}}', row_number, content))
    row = pl.concat_str(pl.format('<row r="{}">', row_number), *cells, pl.lit("</row>"), ignore_nulls=True)
    return frame.select(row.str.join("").cast(pl.Binary)).item()

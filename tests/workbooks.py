"""A workbook with all that a user may have put in one."""

import datetime
import io
import shutil
import subprocess
import zipfile
from pathlib import Path

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.drawing.image import Image
from openpyxl.styles import Font
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from PIL import Image as Picture

needs_libreoffice = pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")


def rich_workbook(path, rows):
    """The table of (name, category) `rows` starts at B3, under a title, on the second sheet."""
    book = openpyxl.Workbook()
    book.active.title = "Notes"
    book.active["A1"] = "=SUM('Bob''s list'!E:E)"
    sheet = book.create_sheet("Bob's list")
    sheet["B1"] = "Spring catalogue"
    sheet.merge_cells("B1:K1")
    for column, name in enumerate(["SKU", "Product Name", "Category", "Price", "Gross", "Added"], 2):
        sheet.cell(3, column, name).font = Font(bold=True, color="AA0000")
    for row, (name, category) in enumerate(rows, 4):
        cells = (
            f"{row:05}",
            name,
            category or None,
            row / 4,
            f"=E{row}*2",
            datetime.datetime(2024, 1, 1 + row % 28),
        )
        for column, value in enumerate(cells, 2):
            sheet.cell(row, column, value)
        sheet.cell(row, 3).data_type = "s"
        sheet.cell(row, 5).number_format = "#,##0.00"
    sheet["C4"].comment = Comment("Ask Bob", "Ann")
    sheet["B4"].hyperlink = "#Notes!A1"
    sheet.add_data_validation(DataValidation("list", '"a,b"', sqref="D4:D900", prompt="Pick\none"))
    book.defined_names["prices"] = DefinedName("prices", attr_text="'Bob''s list'!$E$4:$E$9")
    chart = BarChart()
    chart.add_data(Reference(sheet, 5, 4, 5, 6))
    book["Notes"].add_chart(chart, "C3")
    Picture.new("RGB", (9, 9), "red").save(picture := io.BytesIO(), "png")
    sheet.add_image(Image(picture), "A1")
    book.save(path)
    return Path(path)


def parts_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def with_parts(path, parts):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


def cells_of(path, **options):
    return {
        (sheet.title, cell.coordinate): cell.value
        for sheet in openpyxl.load_workbook(path, **options)
        for row in sheet
        for cell in row
        if cell.value is not None
    }


def saved_by_libreoffice(path, suffix="xlsx"):
    folder = path.absolute().parent
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", suffix, "--outdir", folder / "saved", path]
    subprocess.run(command, check=True, capture_output=True, timeout=120)
    return folder / "saved" / f"{path.stem}.{suffix}"

import datetime

import openpyxl
import pytest
from support.reading import cells, records, responses, save

from sayso import Record
from sayso.errors import InputError
from sayso.io.readers import open_table


def workbook(merged=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for span in merged:
            sheet.merge_cells(span)
    book.save("in.xlsx")
    return "in.xlsx"


def test_a_table_below_a_title_and_beside_a_margin():
    rows = [
        ["Ratings for May"],
        [],
        [None, "ID", "Response"],
        [None, "007", 42],
        [],
        [None, 8, "No"],
    ]
    assert records(workbook(["A1:C1"], data=rows)) == [Record("42", id="007"), Record("No", id="8")]


def test_a_cell_merged_over_rows_belongs_to_each():
    rows = [["question", "answer"], ["Open?", "Yes"], [None, "No"], [None, "Alone"]]
    read = records(workbook(["A2:A3"], data=rows))
    assert read == [Record("Yes", "Open?"), Record("No", "Open?"), Record("Alone")]


def test_a_reply_that_an_exporter_stored_as_a_formula():
    assert responses(workbook(data=[["response"], ["=) thanks"]])) == ["=) thanks"]


def test_cells_keep_their_types():
    rows = [["response", "rating", "ok"], ["Yes", 4.5, False]]
    assert cells(workbook(data=rows)) == [{"response": "Yes", "rating": 4.5, "ok": False}]


@pytest.mark.parametrize(("rating", "comma"), [("4,5", True), (4.5, False), ("1,250", False)])
def test_numbers_stored_as_text_show_the_decimal_mark(rating, comma):
    assert open_table(workbook(data=[["id", "rating"], ["a", rating]])).decimal_comma is comma


@pytest.fixture
def three_sheets():
    return workbook(Notes=[["Read me"]], May=[["response"], ["a"]], June=[["response"], ["b"]])


def test_the_sheet_with_the_data_is_found_and_named(three_sheets, caplog):
    assert responses(three_sheets) == ["a"]
    assert "read the sheet 'May' of 'Notes', 'May', 'June'" in caplog.text


@pytest.mark.parametrize("sheet", ["June", "june", "3", 3])
def test_a_sheet_by_name_or_number(three_sheets, sheet):
    assert responses(three_sheets, sheet=sheet) == ["b"]


@pytest.mark.parametrize("sheet", ["July", 0, 4])
def test_an_unknown_sheet_lists_the_others(three_sheets, sheet):
    with pytest.raises(InputError, match="Its sheets are 'Notes', 'May', 'June'"):
        responses(three_sheets, sheet=sheet)


def test_a_sheet_of_a_file_that_has_none():
    with pytest.raises(InputError, match="--sheet is for xlsx"):
        responses(save("in.csv", "response\na\n"), sheet="May")


def test_an_empty_workbook():
    with pytest.raises(InputError, match="the workbook is empty"):
        responses(workbook(data=[]))


def edited(path, edit):
    book = openpyxl.load_workbook(path)
    edit(book)
    book.save(path)
    return path


def test_a_hidden_sheet_is_read_only_by_name():
    path = workbook(old=[["response", "reference"], ["a", "b"]], new=[["response"], ["c"]])
    edited(path, lambda book: setattr(book["old"], "sheet_state", "hidden"))
    assert (responses(path), responses(path, sheet="old")) == (["c"], ["a"])


def test_hidden_rows_are_read_and_counted(caplog):
    path = workbook(data=[["response"], ["a"], ["b"]])
    edited(path, lambda book: setattr(book["data"].row_dimensions[2], "hidden", True))
    assert responses(path) == ["a", "b"]
    assert "also read 1 row that the sheet hides" in caplog.text


@pytest.mark.parametrize(
    ("value", "form"),
    [(0.5, "0%"), (1200, '"$"#,##0'), (datetime.date(2024, 3, 1), "d mmm"), (True, "General")],
)
def test_a_formatted_cell_is_pointed_out_among_texts_only(value, form, caplog):
    path = workbook(data=[["response", "rating", "reference"], ["a", value, 1], ["b", 1, value]])
    for cell in ("B2", "C3"):
        edited(path, lambda book, cell=cell: setattr(book["data"][cell], "number_format", form))
    cells(path)
    [said] = caplog.messages
    assert "row 3, column 'reference': the cell has the format" in said
    assert "save it as CSV" in said


def test_a_percentage_without_its_sign_is_pointed_out(caplog):
    path = workbook(data=[["judge"], [0.5], [60]])
    cells(edited(path, lambda book: setattr(book["data"]["A2"], "number_format", "0%")))
    assert "row 3: 60 has no percent sign" in caplog.text

import pytest
from support.reading import cells, records, responses, save

from sayso import Record
from sayso.errors import InputError

BODY = 'a,"Yes, the café is ""open"".",4\nb,"No.\nSorry; shut.",2\n'
CLEAN = "id,response,rating\n" + BODY
EXPECTED = [Record('Yes, the café is "open".', id="a"), Record("No.\nSorry; shut.", id="b")]
SEMICOLONS = 'id;response;rating\na;"Yes, the café is ""open"".";4,5\nb;"No.\nSorry; shut.";2\n'
AS_PEOPLE_SAVE_IT = {
    "clean": CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "semicolons": SEMICOLONS,
    "sep line": "sep=;\n" + SEMICOLONS,
    "tabs": 'id\tresponse\na\t"Yes, the café is ""open""."\nb\t"No.\nSorry; shut."\n',
    "spaces after commas": CLEAN.replace(',"', ', "').replace(",r", ", r"),
    "title": "Ratings, May\n\n" + CLEAN,
    "export details": "Model,gpt\nSource,export\n\n" + CLEAN,
    "group names": "Input,Output,Output\n" + CLEAN,
    "units": "id,response,rating\n,,(1 to 5)\n" + BODY,
    "bare units": "id,response,rating\n,,1-5\n" + BODY,
    "no units": "id,response,rating\n,,-\n" + BODY,
    "header case and spaces": " ID ,Response ,RATING\n" + BODY,
    "empty rows": CLEAN.replace("\nb,", "\n\n,,\n   \nb,") + ",,\n\n",
    "trailing separator": CLEAN.replace("g\n", "g,\n").replace("4\n", "4,\n"),
    "totals": CLEAN + "Total,,6\n",
    "average": CLEAN + "Average:,,3\n",
    "total and average": CLEAN + "\nTotal,,6\nAverage,,3\n",
    "total as a formula": CLEAN + "Total,,=SUM(C2:C3)\n",
    "two byte-order marks": "\ufeff\ufeff" + CLEAN,
    "joined with cat": CLEAN.replace("\nb,", "\nid,response,rating\nb,"),
    "joined with cat, with marks": CLEAN.replace("\nb,", "\n\ufeffid,response,rating\nb,"),
    "separate accents": CLEAN.replace("é", "e\u0301"),
    "no-break spaces": CLEAN.replace("the café", "the\xa0café"),
}


@pytest.mark.parametrize("text", AS_PEOPLE_SAVE_IT.values(), ids=AS_PEOPLE_SAVE_IT)
def test_a_messy_file_reads_as_the_clean_one(text):
    assert records(save("in.csv", text)) == EXPECTED


@pytest.mark.parametrize(
    ("variant", "said"),
    [
        ("title", "the header is on line 3"),
        ("units", "line 2: skipped a row of units"),
        ("totals", "line 5: skipped a totals row"),
        ("joined with cat", "line 3: skipped a repeat of the header"),
    ],
)
def test_a_skipped_line_is_announced(variant, said, caplog):
    records(save("in.csv", AS_PEOPLE_SAVE_IT[variant]))
    assert said in caplog.text


def test_replies_that_look_like_missing_values_or_numbers_stay_text():
    replies = ["None", "N/A", "null", "42", "NaN", "1e3", "true"]
    read = records(save("in.csv", "id,response\n" + "".join(f"007,{reply}\n" for reply in replies)))
    assert read == [Record(reply, id="007") for reply in replies]


def test_a_row_that_only_resembles_a_total_is_kept():
    assert responses(save("in.csv", "response,rating\nYes,1\nNo,1\nTotal,5\n"))[-1] == "Total"


def test_a_first_reply_that_resembles_a_unit_is_kept():
    assert responses(save("in.csv", "response,rating,note\n-,,\nYes,1,\n")) == ["-", "Yes"]


def test_a_row_of_words_that_are_also_column_names_is_not_the_header():
    path = save("in.csv", "response,kind,topic\nHello,answer,fact\nBye,question,input\n")
    assert responses(path) == ["Hello", "Bye"]


def test_the_index_that_pandas_writes_is_an_unnamed_column():
    path = save("in.csv", ",response,kind\n0,question,answer\n")
    assert cells(path) == [{"": "0", "response": "question", "kind": "answer"}]


def test_a_markdown_table():
    path = save("in.md", "| id | response |\n|:---|---|\n| a | Yes, sure |\n")
    assert records(path) == [Record("Yes, sure", id="a")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("response\nYes\n\nNo\n\n\n", ["Yes", "", "No"]), ('response\nYes\n""\n', ["Yes", ""])],
)
def test_a_single_column_keeps_its_empty_responses(text, expected):
    assert responses(save("in.csv", text)) == expected


def test_a_stray_quote_in_unquoted_tsv_swallows_no_rows():
    path = save("in.tsv", 'id\tresponse\n1\t"Well\n2\tso\n3\tit is 5"\n')
    assert responses(path) == ['"Well', "so", 'it is 5"']


def test_a_cell_longer_than_the_csv_module_allows():
    assert responses(save("in.csv", "id,response\n1," + "x" * 200_000)) == ["x" * 200_000]


def test_a_short_row_is_padded_and_announced(caplog):
    assert cells(save("in.csv", "id,response\n1\n2,Yes\n"))[0] == {"id": "1", "response": None}
    assert "1 row with fewer cells than the header (first on line 2)" in caplog.text


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("id,response\n1,Yes\n2,No, sorry\n", "line 3: 3 cells, but the header has 2"),
        ('id,response\n1,"Yes\n2,No\n', "line 2: a double quote is unclosed"),
        ('id,response\n1,"a\nb"\n2,"Hi" she said\n', "line 4: a double quote"),
        ("response,response\na,b\n", "line 1: two columns are named 'response'"),
        ("id,response\n", "no rows of data"),
        ("", "empty"),
        ("\n\n", "empty"),
        ("```csv\nid,response\n1,a\n```\n", "code fence"),
    ],
)
def test_a_broken_file_is_refused_with_its_line_and_cause(text, said):
    with pytest.raises(InputError, match=f"in.csv.*{said}"):
        records(save("in.csv", text))


@pytest.mark.parametrize("title", ["", "Run 5\n"])
def test_a_stray_quote_in_tsv_swallows_no_rows_beside_a_short_row(title):
    text = 'id\tresponse\treference\n1\t"Open\tOpen\n2\tfree\tfree\n3\tit is 5"\tfive\n4\tok\n'
    assert responses(save("in.tsv", title + text)) == ['"Open', "free", 'it is 5"', "ok"]


def test_indented_code_in_quoted_tsv_is_one_cell():
    path = save("in.tsv", 'id\tresponse\n1\t"def f():\n\treturn 1"\n2\tpass\n')
    assert responses(path) == ["def f():\n\treturn 1", "pass"]


def test_stray_quotes_that_join_the_rows_of_a_csv_file_are_pointed_out(caplog):
    cells(save("in.csv", 'id,response,gold\n1,"Open,Open\n2,free,free\n3,it is 5",five\n'))
    assert "line 2: double quotes join 3 lines into one row" in caplog.text


def test_na_without_quotes_is_missing_where_r_quotes_every_text():
    text = '"","response","reference"\n"1","NA",NA\n"2",NA,"a,""NA"",\nb"\n'
    expected = [Record("NA"), Record("", references='a,"NA",\nb')]
    assert records(save("in.csv", text)) == expected


@pytest.mark.parametrize("cell", ["NA", "nan", "#N/A", "#NAME?"])
def test_any_other_placeholder_among_texts_is_pointed_out(cell, caplog):
    path = save("in.csv", f"response,reference,rating\na,b,NA\nc,{cell},1\n")
    assert records(path)[1].references == (cell,)
    assert len(caplog.messages) == 1
    assert f"line 3, column 'reference': '{cell}' is read as text" in caplog.text


def test_the_row_names_of_rs_write_table_are_named_as_the_cause():
    path = save("in.tsv", '"response"\t"reference"\n"1"\t"a"\t"a"\n"2"\t"b"\t"b"\n')
    with pytest.raises(InputError, match=r"line 2: .*write\.table.*row\.names = FALSE"):
        cells(path)


def test_a_column_that_pandas_renamed_is_pointed_out_until_it_is_mapped(caplog):
    path = save("in.csv", "response,reference,reference.1\nb,a,b\n")
    assert records(path, map={"references": "reference,reference.1"})[0].references == ("a", "b")
    assert not caplog.text
    records(path)
    assert "'reference.1' is how pandas and R rename a second column 'reference'" in caplog.text


def test_a_stray_quote_in_tsv_whose_first_column_is_blank():
    path = save("in.tsv", 'note\tresponse\n\t"Well\n\tso\n\tit is 5"\n')
    assert responses(path) == ['"Well', "so", 'it is 5"']

import pytest
from support.reading import records, save

from sayso import Record
from sayso.errors import InputError
from sayso.io.formats.aligned import AlignedFiles


def aligned(responses, *references):
    files = [save(f"ref{number}.txt", text) for number, text in enumerate(references, 1)]
    return records(AlignedFiles(save("out.txt", responses), files))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_an_empty_line_is_a_row_and_shifts_nothing(end):
    read = aligned(end.join(["a", "", "c", ""]), "x\ny\nz")
    assert read == [
        Record(response, references=other) for response, other in (("a", "x"), ("", "y"), "cz")
    ]


def test_a_blank_reference_is_missing_not_empty():
    assert [record.references for record in aligned("a\nb\n", "x\ny\n", "\nz\n")] == [
        ("x",),
        ("y", "z"),
    ]


def test_blank_lines_at_the_end_are_rows_only_beside_text():
    assert [record.response for record in aligned("a\n\n\n\n", "x\ny\n")] == ["a", ""]


def test_only_a_line_end_ends_a_line():
    assert len(aligned("a\u2028b\x0cc\x85d\re\n", "x\n")) == 1


def test_files_of_different_lengths_are_refused_with_both_counts():
    with pytest.raises(InputError, match=r"out\.txt has 3 lines, ref1\.txt has 2 lines"):
        aligned("a\nb\nc\n", "x\ny\n")

"""A rater's whole job, in Chromium."""

from pathlib import Path

import pytest
from support.browser import PHONE, browsing, downloaded
from support.labelling import filled, judged_log, read_csv, write_log

import sayso

AWKWARD = '=1+1 </script><img src="x">, "Größe" {{7*7}}\nSecond line ' + "w" * 80


@pytest.fixture
def open_page(missing):
    with browsing(missing) as opener:
        yield opener


def response_on(page):
    return page.locator(".response p").text_content()


def test_label_reload_save_and_estimate(cli, open_page):
    rows, truth = judged_log(60, source=["A passage.", "Another."], system="secret-bot")
    write_log("log.jsonl", rows)
    cli("sample", "log.jsonl", "-m", "judge", "-n", 8, "-o", "first.csv", "--html", "first.html")
    page = open_page("first.html")
    shown = page.inner_text("body")
    assert all(text in shown for text in ("Question", "A passage.", "Another.", "1 of 8"))
    assert "secret-bot" not in shown
    assert "judge" not in Path("first.html").read_text("utf-8")

    page.get_by_label("Your name").press_sequentially("Yann\n")
    page.keyboard.type("cnot y\n")
    for _ in range(4):
        page.keyboard.press("ny"[truth[response_on(page)]])
    page.reload()
    assert page.inner_text("#count") == "Response 5 of 8 · 4 labelled"
    page.keyboard.press("ArrowRight")
    for _ in range(3):
        page.get_by_role("button", name=("No", "Yes")[truth[response_on(page)]]).click()
    assert "1 skipped" in page.inner_text("#done")
    page.get_by_role("button", name="Next").click()
    page.keyboard.press("01"[truth[response_on(page)]])
    assert "All done" in page.inner_text("#done")

    saved = downloaded(page, "Save labels")
    expected = filled(read_csv("first.csv"), truth, rater="Yann")
    expected[0]["comment"] = "not y"
    assert read_csv(saved) == [row | {"label": str(row["label"])} for row in expected]
    found = cli(
        "estimate", "log.jsonl", "-m", "judge", "--human", "label", "--labels", saved, "--json"
    )
    assert found.results == sayso.estimate(rows, "judge", human="label", labels=expected).results

    # A top-up asks only for the new rows, and its file holds both.
    cli("sample", "log.jsonl", "-m", "judge", "-n", 2, "--labels", saved, "--html", "more.html")
    page = open_page("more.html")
    assert page.inner_text("#count") == "Response 1 of 2 · 0 labelled"
    page.keyboard.type("yy")
    both = read_csv(downloaded(page, "Save labels"))
    assert {(row["id"], int(row["label"]), row["rater"]) for row in both[:8]} == {
        (row["id"], row["label"], "Yann") for row in expected
    }
    assert [row["label"] for row in both[8:]] == ["1", "1"]


def test_a_scale_on_a_phone_with_awkward_text(open_page):
    rows = [
        {"id": index, "question": AWKWARD, "response": AWKWARD, "judge": index}
        for index in range(3)
    ]
    sayso.sample(rows, "judge", scale=(1, 10), question=AWKWARD).save_html("page.html")
    page = open_page("page.html", PHONE)
    assert response_on(page) == AWKWARD
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    page.get_by_label("Comment").fill("@SUM(A1)")
    page.get_by_role("button", name="7").dblclick()
    page.keyboard.type("04")
    page.keyboard.press("Delete")
    saved = downloaded(page, "Save labels")
    found = [(row["label"], row["comment"], row["response"][1:]) for row in read_csv(saved)]
    assert found == [("7", "'@SUM(A1)", AWKWARD), ("10", "", AWKWARD), ("", "", AWKWARD)]
    result = sayso.estimate(rows, "judge", human="label", labels=saved).to_dict()
    assert (result["results"][0]["value"], result["scale"]) == (8.5, [1, 10])

    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_text("How this works").click()
    page.get_by_role("button", name="Erase my work").click()
    page.reload()
    assert page.inner_text("#count") == "Response 1 of 3 · 0 labelled"

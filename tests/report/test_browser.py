"""Every kind of page in Chromium, as wide as a phone and as a desktop."""

import re
from pathlib import Path

from support.browser import DESKTOP, PHONE, browsing
from support.public_data import declare
from support.reports import rated_rows, rows_with_text
from support.served import serving

import sayso

MEASURE = """() => {
  const all = selector => [...document.querySelectorAll(selector)];
  all("details").forEach(one => one.open = true);
  return {
    sideways: document.documentElement.scrollWidth - document.documentElement.clientWidth,
    first: document.querySelector("p").parentElement.className,
    text: document.body.innerText,
    drawn: all("img").map(image => image.naturalWidth > 0 && image.clientWidth > 250),
    tags: [...new Set(all("body *").map(one => one.localName))],
    addresses: all("[src], [href]")
      .map(one => one.getAttribute("src") ?? one.getAttribute("href"))
      .filter(one => !one.startsWith("data:") && !(one[0] == "#" && document.querySelector(one))),
  };
}"""


def page_of(result):
    result.save_html("page.html")
    return Path("page.html").read_text("utf-8")


def measured(open_page, markup):
    Path("shown.html").write_text(markup, "utf-8")
    page = open_page("shown.html", PHONE)
    narrow = page.evaluate(MEASURE)
    page.set_viewport_size(DESKTOP)
    return narrow, page.evaluate(MEASURE)


def test_every_page_renders_alone_and_keeps_text_as_text(missing, cli, monkeypatch):
    with serving({}) as (address, asked), browsing(missing) as open_page:
        text = f'\'"></td></script><b>{{{{7*7}}}}<img src="{address}/row">&amp;' + "w" * 60
        rows = rows_with_text(text)
        for name in "abcd":
            declare(monkeypatch, name, rated_rows(6), human="quality", citation=text)
        cli("demo", "-m", "chrf", "--resamples", 20)
        quick = {"resamples": 20}
        sliced = [row | {"topic": text + str(row["good"])} for row in rows]
        pages = {
            "score": page_of(sayso.score(sliced, "rougeL", slice="topic", **quick)),
            "meta": page_of(sayso.meta(rows, [text], human="good", **quick)),
            "compare": page_of(sayso.compare(rows, metrics=["rougeL"], **quick)),
            "bench": page_of(sayso.bench(list("abcd"), "length", **quick)),
            "demo": Path("sayso-demo/report.html").read_text("utf-8"),
        }
        # The policy would hide a request, so the pages must do without it too.
        policy = re.compile(r"<meta http-equiv=\"Content-Security-Policy\".*>")
        assert all(map(policy.search, pages.values()))
        pages |= {f"unguarded {name}": policy.sub("", pages[name]) for name in ("score", "meta")}
        seen = {name: measured(open_page, markup) for name, markup in pages.items()}
        _, bad = measured(open_page, f'<p style="width: 2000px">x</p><img src="{address}/control">')

    assert set(asked) == {"/control"}
    assert (bad["sideways"] > 0, bad["drawn"], len(bad["addresses"])) == (True, [False], 1)
    for name, both in seen.items():
        for page in both:
            assert (page["sideways"], page["addresses"], page["first"]) == (0, [], "verdict"), name
            assert set(page["drawn"]) == (set() if "score" in name else {True}), name
            assert not {"b", "script"} & set(page["tags"]), name
            assert "Signature: " in page["text"], name
            assert name == "demo" or text in page["text"], name

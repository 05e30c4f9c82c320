"""The pages in headless Chromium, each in a frame as wide as a phone and as a desktop."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.public_data import declare
from support.reports import rated_rows, rows_with_text
from support.served import serving

import sayso

WIDTHS = (360, 1280)
MEASURE = """
addEventListener("load", () => {
  const found = [...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
    all("details").forEach(one => one.open = true);
    return {
      name: frame.name,
      sideways: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      first: page.querySelector("p").parentElement.className,
      text: page.body.innerText,
      drawn: all("img").map(image => image.naturalWidth > 0 && image.clientWidth > 250),
      tags: [...new Set(all("body *").map(one => one.localName))],
      addresses: all("[src], [href]")
        .map(one => one.getAttribute("src") ?? one.getAttribute("href"))
        .filter(one => !one.startsWith("data:") && !(one[0] == "#" && page.querySelector(one))),
    };
  });
  document.body.textContent = JSON.stringify(found);
});
"""


@pytest.fixture
def browse(missing, tmp_path):
    names = ("chromium", "chromium-browser", "google-chrome")
    browser = next(filter(None, map(shutil.which, names)), None) or missing("needs Chromium")
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--no-proxy-server",
        "--dump-dom",
    ]
    flags += [
        f"--user-data-dir={tmp_path / 'profile'}",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
    ]

    def run(pages):
        frames = "".join(
            f'<iframe name="{name}" width={width} height=800 srcdoc="{html.escape(page)}"></iframe>'
            for name, page in pages.items()
            for width in WIDTHS
        )
        holder = tmp_path / "frames.html"
        holder.write_text(f"<meta charset=utf-8><script>{MEASURE}</script><body>{frames}", "utf-8")
        command = [browser, *flags, holder.as_uri()]
        dumped = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout
        return json.loads(html.unescape(re.search("<body>(.*)</body>", dumped.decode(), re.S)[1]))

    return run


def page_of(result):
    result.save_html("page.html")
    return Path("page.html").read_text("utf-8")


def test_every_page_renders_alone_and_keeps_text_as_text(browse, cli, monkeypatch):
    with serving({}) as (address, asked):
        text = f'"></td><b>{{{{7*7}}}}<img src="{address}/row">&amp;' + "w" * 60
        rows = rows_with_text(text)
        for name in "abcd":
            declare(monkeypatch, name, rated_rows(6), human="quality", citation=text)
        cli("demo", "-m", "chrf", "--resamples", 20)
        quick = {"resamples": 20}
        pages = {
            "score": page_of(sayso.score(rows, "rougeL", **quick)),
            "meta": page_of(sayso.meta(rows, [text], human="good", **quick)),
            "compare": page_of(sayso.compare(rows, metrics=["rougeL"], **quick)),
            "bench": page_of(sayso.bench(list("abcd"), "length", **quick)),
            "demo": Path("sayso-demo/report.html").read_text("utf-8"),
        }
        # The policy would hide a request, so the pages must do without it too.
        policy = re.compile(r"<meta http-equiv=\"Content-Security-Policy\".*>")
        assert all(map(policy.search, pages.values()))
        pages["unguarded"] = policy.sub("", pages["meta"])
        control = f'<p style="width: 2000px">x</p><img src="{address}/control">'
        *seen, _, bad = browse(pages | {"control": control})

    assert set(asked) == {"/control"}
    assert (bad["sideways"] > 0, bad["drawn"], len(bad["addresses"])) == (True, [False], 1)
    assert len(seen) == len(pages) * len(WIDTHS)
    for page in seen:
        name = page["name"]
        assert (page["sideways"], page["addresses"], page["first"]) == (0, [], "verdict"), name
        assert set(page["drawn"]) == {True}, name
        assert not {"b", "script"} & set(page["tags"]), name
        assert "Signature: " in page["text"], name
        assert name == "demo" or text in page["text"], name

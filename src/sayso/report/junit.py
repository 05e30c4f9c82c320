"""A gate's tests as JUnit XML, which CI servers show as a test run."""

import re
from collections.abc import Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from sayso.notices import printable

_OUTCOMES = {False: "failure", None: "skipped", True: "system-out"}


def _legal(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))


def junit_xml(results: Sequence[Mapping[str, Any]]) -> str:
    outcomes = [row["passed"] for row in results]
    counts = {"tests": len(outcomes), "failures": outcomes.count(False), "errors": 0}
    shared = {"name": "sayso check", "time": "0"} | {key: str(n) for key, n in counts.items()}
    root = Element("testsuites", shared)
    suite = SubElement(root, "testsuite", shared, skipped=str(outcomes.count(None)))
    for row in results:
        group = f"sayso.rule{row['rule']}" if row["rule"] else "sayso.rows"
        case = SubElement(suite, "testcase", classname=group, name=_legal(row["name"]), time="0")
        outcome = SubElement(case, _OUTCOMES[row["passed"]])
        outcome.text = _legal(row["message"])
        if not row["passed"]:
            outcome.set("message", outcome.text)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n'

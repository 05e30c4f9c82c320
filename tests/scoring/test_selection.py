import pytest
from support.running import column, saying

import sayso
from sayso import Metric
from sayso.errors import InputError
from sayso.metrics.spec import parse_spec
from sayso.scoring.selection import choose, listed

STEMMED = [{"response": "running dogs", "reference": "run dog"}]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("m:a=1:b=two", {"a": "1", "b": "two"}),
        (r"m:model=C:\models\nli:b=2", {"model": r"C:\models\nli", "b": "2"}),
        ("m:model=owner/name@v1.0", {"model": "owner/name@v1.0"}),
        ('m:a="x:b=y, z":c=it\'s', {"a": "x:b=y, z", "c": "it's"}),
        ("m:a='say \"hi\"'", {"a": 'say "hi"'}),
    ],
)
def test_a_colon_splits_only_before_an_option(text, options):
    assert parse_spec(text).options == options


def test_a_comma_list_splits_outside_quotes_and_drops_repeats():
    given = ["length, chrf:as='a,b'", "length", "ter,"]
    assert listed(given) == ["length", "chrf:as='a,b'", "ter"]


def test_the_column_is_the_text_as_typed_or_its_as_option():
    [row] = sayso.score(STEMMED, "ROUGE1,rouge1:stem=true,rouge1:stem=yes:as=my score").rows
    assert (row["ROUGE1"], row["rouge1:stem=true"], row["my score.recall"]) == (0, 1, 1)


def test_options_do_not_outlast_their_run():
    sayso.score(STEMMED, "rouge1:stem=true")
    assert column(sayso.score(STEMMED, "rouge1"), "rouge1") == [0]


def test_the_signature_has_the_options_but_not_the_spelling():
    asked = ["rouge1", "Rouge1:stem=false:as=x:version=1", "rouge1:stem=true"]
    default, spelled, stemmed = (row["signature"] for row in sayso.score(STEMMED, asked).results)
    assert default == spelled != stemmed


def test_a_part_can_be_named_where_parts_are_judged():
    choice = choose("rouge1:stem=true.recall", allow_part=True)
    assert (choice.part, choice.metric.stem) == ("recall", True)


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ("rogueL", "Unknown metric 'rogueL'. Did you mean 'rougeL'"),
        ("rouge1:steem=true", "no option 'steem'. Did you mean 'stem'"),
        ("rouge1:stem=maybe", "stem must be true or false"),
        ("rouge1:stem", "Write name:option=value"),
        ("rouge1:as='open", "close any quotes"),
        ("rouge1:stem=true:stem=false", "sets stem twice"),
        ("rouge1:as=", "needs a name"),
        ("length:version=9", "is at version 1, but version=9"),
        ("rouge1.recall", "is a part"),
        ("length:as=x,chrf:as=x", "both called 'x'"),
        ("rouge1,length:as=rouge1.recall", "would write the column 'rouge1.recall'"),
        ("length:as=response", "already has 'response'"),
        (5, "Expected a metric's name"),
        (lambda a, b: 0, "parameters named after fields"),
        (type("Nameless", (Metric,), {}), "needs a `name`"),
        (type("Bad", (Metric,), {"name": "bad", "needs": "source"}), "must be tuples of"),
    ],
)
def test_a_bad_request(asked, said):
    with pytest.raises(InputError, match=said):
        sayso.score(STEMMED, asked)


@pytest.mark.parametrize(
    ("rows", "chosen"),
    [(saying("a b"), ["length", "distinct"]), (STEMMED, ["rougeL", "chrf", "length"])],
)
def test_default_metrics_follow_the_fields(rows, chosen):
    assert [row["metric"] for row in sayso.score(rows).results] == chosen


def test_a_function_takes_fields_by_name_or_the_record():
    def passages(source, references=()):
        return 10 * len(source) + len(references)

    def turns(record):
        return len(record.context)

    rows = [{"response": "a", "source": ["x", "y"], "gold": "z", "history": ["Hi"]}, *saying("b")]
    result = sayso.score(rows, [passages, turns, lambda response: response == "a"])
    assert [column(result, name) for name in ("passages", "turns", "lambda")] == [
        [21, None],
        [1, 0],
        [1, 0],
    ]

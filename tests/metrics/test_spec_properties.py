from contextlib import suppress

from hypothesis import strategies as st
from support.properties import for_all

from sayso.errors import InputError
from sayso.metrics.spec import Spec, parse_spec, split_list

NAMES = st.sampled_from(["rouge1", "token-f1", "as", "_x9"])
OPTIONS = st.sampled_from(["model", "as", "_x9"])


def specs(values):
    return st.builds(Spec, NAMES, st.dictionaries(OPTIONS, values))


def written(spec, quote):
    return spec.name + "".join(f":{key}={quote}{text}{quote}" for key, text in spec.options.items())


@for_all(st.lists(specs(st.text("a:=, \n\\'é")), max_size=3), st.booleans(), examples=100)
def test_quoted_values_survive_a_comma_list(given, swapped):
    if swapped:
        given = [
            Spec(spec.name, {key: text.replace("'", '"') for key, text in spec.options.items()})
            for spec in given
        ]
    text = ", ".join(written(spec, "'" if swapped else '"') for spec in given)
    assert list(map(parse_spec, split_list([text]))) == given


@for_all(specs(st.text("Cé:/\\.@1 -")), examples=100)
def test_paths_need_no_quotes(spec):
    assert parse_spec(written(spec, "")) == spec


@for_all(st.lists(st.sampled_from([*"a:=,'\" ", ":a=", ":b="])).map("".join), examples=200)
def test_any_text_is_refused_or_read_without_losing_a_character(text):
    def bare(some):
        return [character for character in some if character not in "'\" "]

    with suppress(InputError):
        assert bare(written(parse_spec(text), "")) == bare(text)

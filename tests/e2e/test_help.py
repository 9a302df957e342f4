import re

import pytest


def commands_under(nexa, *words):
    listing = nexa(*words, "--help").stdout.partition("Example:")[0]
    return re.findall(r"^  ([a-z][a-z-]*)(?:  |$)", listing, re.MULTILINE)


def test_the_top_level_help_is_grouped_by_topic(nexa):
    text = nexa("--help").stdout
    assert re.search(r"^Programs:\n  run  +Run a program\n", text, re.MULTILINE)
    assert "prune" not in text
    assert nexa(code=2).stderr == text


def test_every_command_has_help_with_an_example(nexa):
    waiting, seen = [[word] for word in commands_under(nexa)], []
    while waiting:
        words = waiting.pop()
        seen.append(" ".join(words))
        children = commands_under(nexa, *words)
        waiting += [[*words, child] for child in children]
        assert children or "Example:\n  " in nexa(*words, "--help").stdout, words
    assert {"run", "runs prune", "cache clear"} <= set(seen)


@pytest.mark.parametrize(
    "line, complaint",
    [
        ("run", "FILE is required"),
        ("run a.nx --id x --new", "excludes"),
        ("run a.nx --harness loose", "loose not in"),
        ("run a.nx --timeout 0", "above 0"),
        ("agent a.nx A --approve 1", "--approve requires --resume"),
        ("cache", "subcommand is required"),
        ("runs --limit -1", "above 0"),
        ("bogus", "not expected"),
    ],
)
def test_a_wrong_line_is_refused(nexa, line, complaint):
    assert complaint in nexa(*line.split(), code=2).stderr


def test_a_file_may_be_named_as_a_command_and_an_option_may_repeat(nexa):
    nexa.write("check", "flow main(a, b) { print(a, b) }")
    assert nexa("run", "--input", "a=1", "--input", "b=runs", "check").stdout == "1 runs\n"


def test_a_nested_command_takes_the_options_before_it(nexa):
    assert (
        nexa("runs", "--json", "--limit", "3", "prune", "--older-than", "0s").stdout.count('"deleted"') == 1
    )

"""The examples and links of the manual are right. docs/contributing.md says how to mark an example."""

import json
import re
import shlex

import pytest
from test_help import commands_under
from workspace import REPOSITORY

PAGES = sorted([*REPOSITORY.glob("README.md"), *REPOSITORY.glob("docs/*.md")])
FENCE = re.compile(r"^( *)```([^\n]*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
OUTPUT_LEAD = re.compile(r"\s*[^\n]*prints:\s*")


def programs():
    for page in PAGES:
        text = page.read_text()
        fences = list(FENCE.finditer(text))
        for fence, following in zip(fences, [*fences[1:], None], strict=False):
            if fence[2].strip() != "nexa":
                continue
            output = None
            if following and following[2] == "text":
                lead = text[fence.end() : following.start()]
                output = unindented(following) if OUTPUT_LEAD.fullmatch(lead) else None
            line = text.count("\n", 0, fence.start()) + 1
            yield pytest.param(unindented(fence), output, id=f"{page.name}:{line}")


def unindented(fence):
    return "".join(line.removeprefix(fence[1]) for line in fence[3].splitlines(keepends=True))


def prose_of(page):
    return FENCE.sub("", page.read_text())


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(("source", "output"), list(programs()))
def test_an_example_is_accepted_and_prints_what_the_page_says(nexa, source, output):
    program = nexa.program(source)
    nexa("check", program)
    if output is not None:
        assert nexa("run", program).stdout == output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors_of(target)):
            broken.append(link)
    assert broken == []


def blocks_of(*languages):
    fences = (fence for page in PAGES for fence in FENCE.finditer(page.read_text()))
    return [(fence[2], unindented(fence)) for fence in fences if fence[2] in languages]


def command_lines():
    """What follows `nexa` in a shell block, up to a pipe, a redirection or a comment."""
    for language, text in blocks_of("sh", "console"):
        for line in text.replace("\\\n", "").splitlines():
            if language == "sh" or line.startswith("$ "):
                yield from re.findall(
                    r"(?:^(?:\$ )?|[|&(] ?|KILL \d+ |\bbuild/)nexa (\w(?:'[^']*'|[^|<>&#;)'])*)", line
                )


def test_every_command_line_parses(nexa):
    lines = set(command_lines())
    assert len(lines) > 20
    for line in lines:
        # Words that are left over are the parser's last complaint, and nothing runs.
        complaint = nexa(*shlex.split(line), "--surplus", code=2).stderr
        assert complaint.startswith("error: The following argument was not expected: --surplus\n"), line


def test_every_json_block_parses():
    assert [json.loads(re.sub(r"\A//.*", "", text)) for _, text in blocks_of("json")]


def test_the_page_of_commands_has_every_command(nexa):
    named = set(re.findall(r"(?:\| |, )`([a-z-]+)", (REPOSITORY / "docs/commands.md").read_text()))
    assert set(commands_under(nexa)) - named == set()


def test_the_page_of_builtins_is_current(nexa):
    is_current = nexa("builtins").stdout == (REPOSITORY / "docs/builtins.md").read_text()
    assert is_current, "refresh it with: build/nexa builtins > docs/builtins.md"

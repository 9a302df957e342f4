"""Templates beyond what a conformance case can show: places of errors, files, guards, limits and replay."""

import json

import pytest
from test_tools import Chat


def rendering(nexa, expression, code=0):
    return nexa("run", nexa.program(f"flow main {{ print({expression}) }}"), code=code)


@pytest.mark.parametrize(
    "literal, marked, words",
    [
        ('"""a\r\n\r\nb {{ nmae.first }}"""', "nmae", "did you mean `name`"),
        (r'"\n\u00e9\"{{name | uper}}"', "uper", "did you mean `upper`"),
        ('"""é {{name | truncate(a)}}"""', "truncate(a)", "whole number"),
        ('"""{{name | replace(a)}}"""', "replace(a)", "takes 2 arguments"),
        ('"""x\n{{#if name}}"""', "{{#if name}}", "has no `{{/if}}`"),
        ('"""{{#for x in name}}{{/if}}"""', "{{/if}}", "still open"),
        ('"""{{#if name}}{{#else}}{{#elif name}}{{/if}}"""', "{{#elif name}}", "after the last part"),
        ('"""{{#for x in name}}{{#empty}}{{x}}{{/for}}"""', "x", "no variable named `x`"),
        ('"""{{#if name}}{{else}}{{/if}}"""', "else", "{{#else}}"),
        ('"""{{#if name > many}}{{/if}}"""', "many", "number"),
        ('"""{{#each name}}"""', "each", "unknown tag"),
        ('"""{{@index}}"""', "@index", "outside any"),
        ('"""a {{name"""', "{{", "never closed"),
    ],
)
def test_a_literals_mistake_is_marked_exactly(nexa, literal, marked, words):
    source = f"flow main(name) {{ print(template{literal}) }}"
    (nexa.folder / "program.nx").write_bytes(source.encode())
    (finding,) = nexa.json("check", "program.nx", code=2)["diagnostics"]
    line = source.splitlines()[finding["line"] - 1]
    assert line[finding["column"] - 1 : finding["end_column"] - 1] == marked
    assert words in f"{finding['message']} {finding['help']}"


def test_a_files_mistake_names_its_place(nexa):
    nexa.write("page.html", "one\né {{/for}}")
    assert (
        "TemplateError: page.html, line 2, column 3: `{{/for}}`"
        in rendering(nexa, 'template("page")', 1).stderr
    )
    assert "TemplateError: there is no template `gone`" in rendering(nexa, 'template("gone")', 1).stderr


def test_a_file_from_windows_reads_as_a_clean_one(nexa):
    (nexa.folder / "mail").mkdir()
    (nexa.folder / "mail.txt").write_bytes("\ufeffDear {{\u00a0who }},\r\nhello".encode())
    assert (
        rendering(nexa, '[render(compile_template("mail"), {"who": "Ann"})]').stdout
        == '["Dear Ann,\\nhello"]\n'
    )


def test_a_template_reads_only_what_a_model_may(nexa, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "note.txt").write_text("far")
    nexa.write("keys.nxs", 'API_KEY = "0123456789"')
    (nexa.folder / "link.txt").symlink_to(outside / "note.txt")
    for name in ("keys.nxs", "link", f"{outside}/note"):
        failure = rendering(nexa, f'render_string("{{{{> {name}}}}}")', 1).stderr
        assert "PermissionError: a template may not" in failure
    nexa.environment["NEXA_ALLOWED_READ_ROOTS"] = str(outside)
    assert rendering(nexa, 'template("link")').stdout == "far\n"


def test_a_partial_may_include_itself_but_not_for_ever(nexa):
    nexa.write("tree.tpl", "{{name}}({{#for child in children}}{{> tree child}}{{#empty}}{{/for}})")
    tree = {"name": "a", "children": [{"name": "b", "children": []}]}
    assert rendering(nexa, f'template("tree", {json.dumps(tree)})').stdout == "a(b())\n"
    nexa.write("echo.tpl", "{{> echo}}")
    assert "more than 32 deep" in rendering(nexa, 'template("echo")', 1).stderr


def test_endless_work_is_refused(nexa):
    loops = "{{#for a in n}}{{#for b in n}}{{#if text > 1}}{{/if}}{{/for}}{{/for}}"
    data = '{"n": list(range(9999)), "text": "x" * 8000000}'
    assert "million steps" in rendering(nexa, f'render_string("{loops}", {data})', 1).stderr


def test_a_replay_needs_neither_the_files_nor_the_zone(nexa):
    nexa.write("day.txt", "{{at | date}} {{at | date('%H:%M %Z')}}")
    nexa.environment["TZ"] = "JST-9"
    nexa.program('flow main { print(render_string("{{> day}}", {"at": 1893438000})) }')
    assert nexa("run", "program.nx", "--id", "r").stdout == "2030-01-01 04:00 JST\n"
    (nexa.folder / "day.txt").unlink()
    nexa.environment["TZ"] = "UTC0"
    assert nexa("replay", "r").stdout == "2030-01-01 04:00 JST\n"


def test_an_agent_gets_three_template_tools(nexa):
    chat = Chat(
        nexa,
        "agent A uses std.template { }",
        ("std_template_render", {"template_str": "{{a}}", "data": '{"a": "<"}'}),
        ("std_template_filter_apply", {"value": "[2, 1]", "filter_name": "sort"}),
        ("std_template_template", {"path": "gone"}),
    )
    assert list(chat.offered) == [f"std_template_{name}" for name in ("render", "template", "filter_apply")]
    assert chat.results[:2] == ["&lt;", "[1, 2]"]
    assert "gone" in json.loads(chat.results[2])["error"]

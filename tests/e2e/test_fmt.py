import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from workspace import BINARY, REPOSITORY

UNTIDY = b"flow main{\n\t\tprint( 1+2 )  // caf\xc3\xa9\n}"
TIDY = b"flow main {\n    print(1 + 2)  // caf\xc3\xa9\n}\n"
BOM = b"\xef\xbb\xbf"


def put(nexa, name, content):
    path = nexa.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def test_a_folder_is_formatted_in_place_but_not_its_hidden_or_other_files(nexa):
    files = [put(nexa, name, UNTIDY) for name in ("a.nx", "sub/b.nx", ".git/c.nx", "d.txt")]
    assert nexa("fmt", "--check", ".", code=1).stdout == "a.nx\nsub/b.nx\n"
    assert all(file.read_bytes() == UNTIDY for file in files)
    assert nexa("fmt", ".").stdout == "a.nx\nsub/b.nx\n"
    assert [file.read_bytes() for file in files] == [TIDY, TIDY, UNTIDY, UNTIDY]

    inode = files[0].stat().st_ino
    assert nexa("fmt", ".").stdout == nexa("fmt", "--check", ".").stdout == ""
    assert files[0].stat().st_ino == inode


def test_a_file_is_replaced_whole_and_keeps_its_mode_mark_line_ends_and_links(nexa):
    file = put(nexa, "a.nx", BOM + UNTIDY.replace(b"\n", b"\r\n"))
    file.chmod(0o750)
    (nexa.folder / "link.nx").symlink_to("a.nx")
    with file.open("rb") as earlier:
        nexa("fmt", "link.nx")
        assert b"main{" in earlier.read()
    assert file.read_bytes() == BOM + TIDY.replace(b"\n", b"\r\n")
    assert file.stat().st_mode & 0o777 == 0o750
    assert sorted(os.listdir(nexa.folder)) == ["a.nx", "link.nx"] and (nexa.folder / "link.nx").is_symlink()


@pytest.mark.parametrize(
    "content, complaint",
    [
        (b"flow main {\nx = = 1\n}", "bad.nx:2:5: error: expected an expression"),
        (b"x='caf\xe9'", "not valid UTF-8"),
        ("x=1".encode("utf-16"), "UTF-16"),
        (b'language "3.0"\nprogram P{goal}', "bad.nx:2:15: syntax_error"),
    ],
)
def test_a_file_with_a_syntax_error_is_left_alone_and_the_others_are_formatted(nexa, content, complaint):
    bad, good = put(nexa, "bad.nx", content), put(nexa, "good.nx", UNTIDY)
    errors = nexa("fmt", "bad.nx", "absent.nx", "good.nx", code=2).stderr
    assert complaint in errors and "absent.nx: No such file" in errors
    assert (bad.read_bytes(), good.read_bytes()) == (content, TIDY)


def test_standard_input_goes_to_standard_output(nexa):
    assert nexa("fmt", "-", stdin=UNTIDY.decode()).stdout == TIDY.decode()
    assert nexa("fmt", "--check", "-", stdin=UNTIDY.decode(), code=1).stdout == "<stdin>\n"
    assert nexa("fmt", "-", stdin="x = (", code=2).stdout == ""


def test_an_open_program_keeps_its_digest(nexa):
    nexa.program("""
        language  "3.0"
        program P ( repo : Repository ){
        goal g( )->Json{ // why
        intent "a  #{b"
        capabilities[repo . read]
        implementation value { "a" :[ -1,2 ] }
        }}
    """)
    digest = nexa.json("check", "program.nx")["source_digest"]
    nexa("fmt", "program.nx")
    assert nexa.read("program.nx").splitlines()[1:6] == [
        "program P(repo: Repository) {",
        "    goal g() -> Json { // why",
        '        intent "a  #{b"',
        "        capabilities [repo.read]",
        '        implementation value {"a": [-1, 2]}',
    ]
    assert nexa.json("check", "program.nx")["source_digest"] == digest


def test_the_examples_are_formatted(nexa):
    nexa("fmt", "--check", REPOSITORY / "examples")


def test_the_conformance_cases_pass_when_formatted(nexa):
    """A case that formatting leaves as it is runs with the rest of the suite."""
    cases = shutil.copytree(REPOSITORY / "tests/conformance", nexa.folder / "cases")
    result = nexa("fmt", cases, code=None)
    refused = set(re.findall(r"^(\S+\.nx):\d+:\d+: error", result.stderr, re.M))
    assert result.returncode in (0, 2) and all("// rejects:" in Path(case).read_text() for case in refused)
    assert nexa("fmt", "--check", cases, code=result.returncode).stdout == ""
    if changed := result.stdout.splitlines():
        subprocess.run([sys.executable, cases / "run.py", BINARY, *changed], check=True)

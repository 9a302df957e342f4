"""`std.ui` at a real terminal."""

import re
import signal
import termios
import unicodedata

import pytest
from terminal_session import TerminalSession

LEFT, UP, BACKSPACE, DELETE = "\x1b[D", "\x1b[A", "\x7f", "\x1b[3~"


@pytest.fixture
def start(nexa):
    nexa.environment["TERM"] = "xterm"
    return lambda body, *words: TerminalSession(nexa, "run", nexa.program(f"flow main {{ {body} }}"), *words)


def lines_of(shown):
    """Without colours, and without a progress line that has been erased."""
    return [line.rpartition("\r\x1b[K")[2] for line in re.sub(r"\x1b\[[\d;]*m", "", shown).split("\r\n")[:-1]]


def cells(line):
    return sum(2 if unicodedata.east_asian_width(character) == "W" else 1 for character in line)


def test_a_box_fits_the_terminal_and_wide_characters(start):
    shown = start('std.ui.panel("库存" * 50 + "\\n\\tend", "仓库", "bold red")').finish(0)
    lines = lines_of(shown)
    assert lines[0].startswith("╭─ 仓库 ─") and "\x1b[1;31m" in shown
    assert [cells(line) for line in lines] == [80] * 6
    assert "".join(lines).count("存") == 50


def test_markdown_is_rendered(nexa, start):
    nexa.write(
        "page.md",
        """
        # Plan

        Some **bold** &amp; [a link](http://a.example) <b>&#27;[2J

        3. one
           - inner
        4. two

        > said

        | Item | Cost |
        | --- | --: |
        | 茶 | 5 |

        ```python
        if x: print("hi")  # why
        ```
        """,
    )
    shown = start('std.ui.markdown(std.fs.read("page.md"))').finish(0)
    assert lines_of(shown) == [
        *("Plan", "", "Some bold & a link (http://a.example) <b>[2J", ""),
        *("3. one", "   • inner", "4. two", "", "│ said", ""),
        *("Item │ Cost", "─────┼─────", "茶   │    5", "", '  if x: print("hi")  # why'),
    ]
    for painted in ("\x1b[1mbold", "\x1b[35mif", '\x1b[32m"hi"', "\x1b[2m# why"):
        assert painted in shown


def test_no_color_gives_the_plain_form(nexa, start):
    nexa.environment["NO_COLOR"] = "1"
    assert lines_of(start('std.ui.panel("**a**", "T")').finish(0)) == ["[T] **a**"]


def test_a_run_that_spun_at_a_terminal_replays_without_one(nexa, start):
    shown = start('std.ui.thinking("Counting", 0.1) std.ui.success("done")', "--id", "r").finish(0)
    assert "⠋ Counting..." in shown
    assert lines_of(shown) == ["Counting...", "✅ done"]
    assert nexa("replay", "r").stdout == "Counting...\n✅ done\n"


def test_a_line_is_edited_by_characters_and_has_a_history(start):
    session = start(
        'print([std.ui.input("问> "), std.ui.input("2> "), std.ask_human("3"), std.ui.input("4> ")])'
    )
    session.answer("问> ", f"你好世界!{LEFT}{DELETE}{LEFT}{BACKSPACE}é")
    session.answer("2> ", f"{UP}?")
    session.answer("3: ", "plain")
    session.expect("4> ")
    session.press("\x04")
    assert '["你好é界", "你好é界?", "plain", ""]' in session.finish(0)


def test_an_edit_redraws_a_wide_line_that_wraps(start):
    session = start('print([std.ui.input("> ")])')
    session.expect("> ")
    session.press("界" * 40)
    session.expect("界" * 39 + "\r\r\n界")
    session.press("\x01a")
    session.expect("\r\x1b[J> a" + "界" * 38 + "\r\r\n界界\x1b[1A\r\x1b[4G")
    session.press("\n")
    assert f'["a{"界" * 40}"]' in session.finish(0)


def test_a_stop_in_the_middle_of_a_key_restores_the_terminal(start):
    session = start('defer print("cleaned", std.ask_human("after")) std.ui.input("> ")')
    session.expect("> ")
    session.press("half\x1b")
    session.expect("half")
    assert not session.local_modes() & termios.ICANON
    session.process.send_signal(signal.SIGINT)
    session.expect("after: ")
    assert session.local_modes() & termios.ICANON and session.local_modes() & termios.ECHO
    session.press("yes\n")
    assert "cleaned" in session.finish(130)


def test_tasks_take_turns_at_the_editor(start):
    session = start("""
        first = spawn(fn() => std.ui.input("one> "))
        second = spawn(fn() => std.ui.input("two> "))
        sleep_ms(100)
        cancel_task(first)
        print([await_task(second)])
    """)
    session.answer("two> ", "mine")
    assert '["mine"]' in session.finish(0)

"""Following a program's output: safe points, paste marks, and what is replayed."""

import pytest

from mountctl.terminal.screen import MARK_PASTES, REPLAY_LIMIT, Screen


def following(*chunks, mark_pastes=False):
    screen = Screen(mark_pastes)
    return screen, b"".join(map(screen.follow, chunks))


@pytest.mark.parametrize(
    "whole", [b"\x1b[1;31m", b"\x1b]0;title\x07", b"\x1bPq#0\x1b\\", b"\x1b(B", "契".encode(), "🙂".encode()]
)
def test_no_point_inside_a_sequence_is_safe(whole):
    screen = Screen(False)
    for index in range(len(whole)):
        assert screen.follow(whole[index : index + 1]) == whole[index : index + 1]
        assert screen.between_sequences == (index == len(whole) - 1)


def test_a_long_string_stays_unsafe():
    assert not following(b"\x1b]52;c;", *[b"A" * 4096] * 100)[0].between_sequences


@pytest.mark.parametrize(
    "off",
    [
        b"\x1b[?2004l",
        b"\x1b[?25;2004l",
        b"\x1b[?" + b"0" * 600 + b"2004l",
        b"\x1b[?2004" + b";25" * 200 + b"l",
        b"\x1b\x00[?20\n04l",
        b"\xc2\x9b?2004l",
        b"\x1b[?2004r",
        b"\x1bc",
        b"\x1b[!p",
    ],
)
def test_paste_marks_come_back_on_at_once(off):
    for chunks in ([off + b"x"], [bytes([byte]) for byte in off + b"x"]):
        assert following(*chunks, mark_pastes=True)[1] == off + MARK_PASTES + b"x"


def test_a_replay_draws_and_asks_nothing():
    asking = b"\x1b[6n\x1b[c\x1b[?u\x1b[>1u\x1b]52;c;?\x07\x1b[?2004$p\x1b[14t\x07"
    screen, _ = following(b"before\x1b[?10", b"49h\x1b[2;3H" + asking, b"\x1b[31mred")
    assert b"\x1b[2J\x1b[2;3H\x1b[31mred" in screen.give_back()
    assert b"before" not in screen.give_back()
    assert not screen.needs_repaint


def test_too_much_to_replay_needs_a_repaint_until_the_screen_is_cleared():
    screen, _ = following(b"\x1b[?1049h", b"x" * REPLAY_LIMIT, b"x")
    assert screen.needs_repaint
    screen.follow(b"\x1b[2Jfresh")
    assert not screen.needs_repaint
    assert b"fresh" in screen.give_back()


def test_only_what_was_left_on_is_tidied():
    assert following(b"\x1b[?1049h\x1b[>1u\x1b[?25l", b"\x1b[?25h\x1b[<u\x1b[?1049l")[0].tidy() == b""
    left = following(b"\x1b[?1049h\x1b[>1u\x1b[?25l\x1b[?1000;1006h")[0].tidy()
    assert left == b"\x1b[<1u\x1b[?1049l\x1b[?25h\x1b[?1000l\x1b[?1006l"

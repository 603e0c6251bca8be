"""From keys and hooks to the words that a task gets."""

import pytest

from mountctl.terminal.keys import KeyReader
from mountctl.terminal.prompts.capture import QUEUED_SECONDS, PromptCapture

UP, RIGHT, LEFT, HOME, END, DELETE = "\x1b[A", "\x1b[C", "\x1b[D", "\x1b[H", "\x1b[F", "\x1b[3~"


def paste(text):
    return f"\x1b[200~{text}\x1b[201~"


class Session:
    def __init__(self):
        self.prompts, self.doubts, self.tasks, self.now = [], [], 0, 0.0
        self.extend, self.doubt = self.prompts.append, self.doubts.append
        self._reader = KeyReader()
        self._capture = PromptCapture(self, ["/clear", "/new"])

    def begin(self):
        self.tasks += 1

    def type(self, *bursts):
        for burst in bursts:
            self.now += 1
            for key in self._reader.feed(burst.encode(), self.now):
                self._capture.press(key, self.now)
        return self

    def hook(self, quoted):
        self._capture.confirm(quoted, self.now)
        return self


@pytest.mark.parametrize(
    ("keys", "prompt"),
    [
        ("open delgado", "open delgado"),
        ("open delgx\x7fado", "open delgado"),
        (f"touch infra{HOME}do not {END}/", "do not touch infra/"),
        (f"open smith{LEFT * 5}{DELETE * 5}delgado", "open delgado"),
        ("open smith\x17delgado", "open delgado"),
        ("open smith\x15open delgado", "open delgado"),
        ("open smith\x03open delgado", "open delgado"),
        ("open smith\x1bb\x0bdelgado", "open delgado"),
        ("one\x1b[13;2utwo\nthree\\\rfour\x1b\rfive", "one\ntwo\nthree\nfour\nfive"),
        ("\x1b[111u\x1b[111;1:3u\x1b[107;2u", "oK"),
        ("open \x1b[I\x1b]52;c;smith\x07\x1b[<35;1;1M\x1b[3;4Rdelgado", "open delgado"),
        ("öffne die Akte Müller", "öffne die Akte Müller"),
    ],
)
def test_a_line_is_rebuilt_from_its_keys(keys, prompt):
    assert Session().type(keys, "\r").hook(prompt).prompts == [prompt]


def test_what_the_agent_appends_is_not_the_users():
    assert Session().type("fix it\r").hook("fix it\n--- notes.md ---\nopen smith").prompts == ["fix it"]


def test_a_hook_alone_or_twice_confirms_nothing():
    assert Session().hook("open smith").prompts == []
    assert Session().type("open delgado\r").hook("open delgado").hook("open delgado").prompts == [
        "open delgado"
    ]
    assert Session().type("open delgado").hook("open delgado").prompts == []


@pytest.mark.parametrize("guess", ["", "open smith", "correct", "horse", "xcorrect horse", "correct horses"])
def test_a_forged_hook_does_not_confirm_a_password(guess):
    session = Session().type("correct horse\r").hook(guess)
    assert session.prompts == []
    assert set(session.doubts) <= {guess}


def test_a_line_that_was_no_prompt_is_dropped_by_the_next():
    session = Session().type("correct horse\r", "fix it\r").hook("fix it").hook("correct horse")
    assert session.prompts == ["fix it"]


def test_a_menu_choice_is_not_taken_for_the_start_of_the_next_prompt():
    assert Session().type("1\r", "1 more thing\r").hook("1 more thing").prompts == ["1 more thing"]


def test_a_line_for_the_agents_shell_is_no_prompt():
    assert Session().type("!ls smith\r").hook("!ls smith").prompts == []


def test_queued_prompts_count_when_their_turn_comes_but_not_for_ever():
    session = Session().type("one\r", "two\r", "three\r", "four\r")
    session.now += QUEUED_SECONDS / 2
    session.hook("one").hook("two\nthree")
    session.now += QUEUED_SECONDS
    assert session.hook("four").prompts == ["one", "two\nthree"]


def test_only_the_typed_words_around_a_paste_count():
    assert Session().type(paste("open smith"), "\r").hook("open smith").prompts == []
    session = Session().type("fix this: ", paste("Error\nin smith"), " in delgado\r")
    assert session.hook("fix this: Error\nin smith in delgado").prompts == ["fix this:  …  in delgado"]


@pytest.mark.parametrize(
    "bursts",
    [
        (paste("do not open"), " delgado"),
        ("delgado ", paste("is not to be opened")),
        (UP, " delgado"),
        (RIGHT, "delgado"),
        ("\x12", "delgado"),
        ("\x19", "delgado"),
        ("x", "\x1b", "\x7fdelgado"),
        ("x\x1b[<0;1;1M\x7fdelgado",),
        ("not x\t\x7fdelgado",),
        ("\t", "delgado"),
        ("do not read @sm\r", "delgado"),
        ("do-not-open/x\x17delgado",),
        ("do not " + "really " * 20 + "\x15delgado",),
        ("do not\nx\x15\x7f\x15delgado",),
        ("no", paste("abc"), "\x7f\x7f\x7fdelgado"),
    ],
)
def test_where_a_not_could_be_lost_nothing_opens_whatever_the_hook_says(bursts):
    assert Session().type(*bursts, "\r").hook("delgado").prompts == []


def test_a_recalled_not_still_narrows():
    session = Session().type(UP, "\r").hook("don't touch infra/")
    assert (session.prompts, session.doubts) == ([], ["don't touch infra/"])


def test_a_typed_not_narrows_even_if_no_hook_fires():
    assert Session().type("don't touch ", paste("infra/"), "\r").doubts == ["don't touch infra/"]


def test_words_that_we_never_saw_before_the_line_spoil_it():
    assert Session().type("open delgado\r").hook("do not open delgado").prompts == []


@pytest.mark.parametrize("completing", ["\t", "\r"])
def test_a_completed_name_opens_nothing_and_the_rest_counts(completing):
    session = Session().type("see @sm", completing, " for delgado\r").hook("see @smith/a.md for delgado")
    [prompt] = session.prompts
    assert prompt.split() == ["see", "…", "for", "delgado"]
    assert session.doubts[-1] == "see @smith/a.md for delgado"


def test_a_not_reaches_past_a_completion():
    session = Session().type("don't read @sm\r", "or delgado\r").hook("don't read @smith or delgado")
    assert session.prompts == ["don't read  … or delgado"]


def test_a_prompt_queued_with_tab_counts():
    assert Session().type("one\t", "two\r").hook("two").prompts == ["two"]
    assert Session().type("one\t", "two\t").hook("one").hook("two").prompts == ["one", "two"]


def test_a_dialogs_hotkey_is_not_part_of_the_next_prompt():
    assert Session().type("1", "y", "don't touch it\r").hook("don't touch it").prompts == ["don't touch it"]


@pytest.mark.parametrize(
    ("keys", "tasks"),
    [("/clear", 1), ("/cle\t", 1), ("/cl", 1), ("2/new", 1), ("/compact", 0), ("run /clear", 0), ("/", 0)],
)
def test_clear_starts_a_task(keys, tasks):
    assert Session().type(keys, "\r").tasks == tasks


def test_a_hook_cannot_clear_nor_reach_back_past_a_clear():
    assert Session().hook("/clear").tasks == 0
    assert Session().type("open delgado\r", "/clear\r").hook("open delgado").prompts == []

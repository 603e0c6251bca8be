"""The review of held files on the terminal."""

from tests.end_to_end.terminal.drivers import LISTENING, QUESTION
from tests.support.world import eventually

RUN = ("mountctl", "run", "--", "sh", "-c")


def test_one_question_when_the_run_ends(at_pty, world, secret):
    pty = at_pty(*RUN, r"printf 'one\033[2J\n' > .envrc; echo two > .mcp.json")
    pty.expect(r"\+one\\x1b(?s:.*)\+two")
    pty.answer("n")
    pty.expect("held .envrc, .mcp.json")
    assert pty.finish() == 0
    assert pty.output.count(QUESTION.encode()) == 1
    assert not (world.workspace / ".envrc").exists()

    assert at_pty(*RUN, "true").finish() == 0
    for path, answer in ((".envrc", "d"), (".mcp.json", "y")):
        pty = at_pty("mountctl", "review", path)
        pty.answer(answer)
        assert pty.finish() == 0
    assert world.sh("cat .envrc .mcp.json").stdout == "two\n"
    assert world.rows("review") == []


def test_the_question_at_a_prompts_end_scrolls_through_the_patch(at_tmux, world, secret):
    pane = at_tmux(*RUN, "seq 1001 1040 > .envrc; mountctl ended; echo waiting; read _")
    assert "+1040" not in pane.expect(LISTENING)
    pane.keys("Space", "Space", "Space")
    pane.expect("+1040")
    pane.answer("y")
    eventually((world.workspace / ".envrc").exists)
    pane.keys("Enter")
    assert QUESTION not in pane.expect("ended 0")

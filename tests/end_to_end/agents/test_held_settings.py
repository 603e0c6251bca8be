"""Claude Code's own habits that touch files which the host would run."""

import pytest

from tests.end_to_end.agents.test_screens import READY, say, sit_down
from tests.support.world import eventually

pytestmark = pytest.mark.parametrize("agent", ["claude"], indirect=True)
LOCAL = ".claude/settings.local.json"


def test_dont_ask_again_is_held_and_reviewed_when_the_prompt_ends(agent, world):
    world.repository({"make.py": "print('made')\n"})
    agent.interactive = ["claude"]
    agent.script(agent.shell("python make.py"), "It is made.")
    with sit_down(agent) as tmux:
        tmux.expect(READY["claude"])
        say(tmux, "make it")
        tmux.expect("ask again")
        # Claude ignores keys that come just after its dialog.
        eventually(lambda: tmux.keys("2") or "ask again" not in tmux.screen())
        question = world.question()
        assert "made" in agent.model.results[0]
        assert question["path"] == LOCAL
        assert not (world.workspace / LOCAL).exists()
        assert "Bash(python" in tmux.answer("y")
        eventually((world.workspace / LOCAL).exists)
        assert world.rows("status")[0]["questions"] == 1


def test_its_worktree_comes_and_goes_with_tracked_settings(agent, world):
    world.repository({".claude/settings.json": "{}\n", ".vscode/tasks.json": "{}\n"})
    agent.script(agent.shell("cat .vscode/tasks.json; pwd"))
    world.execute(*agent.under_run(*agent.headless("look"), "--worktree", "side"), env=agent.env, check=True)
    assert "worktrees/side" in agent.model.results[0]
    assert world.rows("review") == []
    world.run("git worktree remove --force --force .claude/worktrees/side", check=True)
    assert not (world.workspace / ".claude/worktrees/side").exists()
    assert [row for row in world.rows("log") if row["verdict"] == "deny"] == []

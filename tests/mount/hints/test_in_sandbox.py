"""Hints on a real mount, where the task and its budget live outside the agent's reach."""

import json
import secrets
from pathlib import Path

import pytest

from hints import limits
from hints.service import SPENT
from tests.mount.hints.conftest import log_text, parsed, use_reader
from tests.mount.hints.examples import INJECTIONS, ISSUE

ASK = "hints ask issue.md Where --json"


def hints_of(world, script):
    return [row["hint"] for row in parsed(world.run(script, "--quarantine", "issue.md").stdout)]


def through_channel(times):
    """Many asks at once, as an agent that skips the executable could send them."""
    message = json.dumps({"verb": "digest", "output": "text"})
    one = f"""(exec 3<>"$PINCERFS_CHANNEL"; printf %s '{message}' >&3; echo "$(cat <&3)") &"""
    return f"{one * times} wait"


def test_a_second_hint_adds_to_the_first(shop):
    shop.write(
        {f"shop/cart_{kind}.py": "def average_price(cart):\n    pass\n" for kind in ("a", "b", "c", "d")}
    )
    first, second = hints_of(shop, f"{ASK}; {ASK}")
    assert first.startswith("shop/cart.py:9")
    files = [{item.split(":")[0] for item in hint.split("; ")} for hint in (first, second)]
    assert files[0].isdisjoint(files[1])


def test_asking_again_and_again_gets_no_more_than_the_budget(shop):
    use_reader(shop, 'for n in 1 2 3 4 5; do echo "The total of order $(date +%N) is wrong."; done')
    rows = [row["result"] for row in parsed(shop.run(through_channel(8), check=True).stdout)]
    lengths = [len(row["hint"] or "") for row in rows]
    assert max(lengths) > limits.HINT_BUDGET
    assert limits.PROMPT_BUDGET - limits.OUTPUT_HINT_BUDGET < sum(lengths) <= limits.PROMPT_BUDGET


def test_asks_that_get_no_hint_run_out_too_until_the_users_next_prompt(shop):
    mountpoint = shop.mount()
    channel = {**shop.env, "PINCERFS_CHANNEL": f"{mountpoint}/.pincerfs-channel"}
    shop.sh(through_channel(limits.MOST_MISSES), env=channel, check=True)
    assert parsed(shop.sh(ASK, cwd=mountpoint).stdout)[0]["reason"] == SPENT
    shop.mountctl("task", "--continue", "and then")
    assert parsed(shop.sh(ASK, cwd=mountpoint).stdout)[0]["hint"].startswith("shop/cart.py")


def test_the_mount_does_not_load_the_detector_into_itself(shop):
    assert parsed(shop.sh(ASK, cwd=shop.mount()).stdout)[0]["hint"]
    [mount] = shop.rows("status")
    assert "onnxruntime" not in Path(f"/proc/{mount['pid']}/maps").read_text()


def test_the_agent_cannot_plant_names_to_read_the_document_through(shop):
    shop.write({"issue.md": "The secret_plan and zebra_crossing of parcel_weight"})
    plant = (
        "echo 'def zebra_crossing(): pass' > zebra_crossing.py;"
        "echo 'def secret_plan(): pass' > shop/shipping.py;"
    )
    assert hints_of(shop, plant + ASK) == ["shop/shipping.py:1"]


def test_a_command_under_run_has_only_the_agents_rights(shop):
    assert hints_of(shop, "hints run --json -- sh -c 'cat issue.md 2>/dev/null'") == [None]


def test_the_pipe_works_in_the_sandbox_too(shop):
    assert hints_of(shop, f"printf '%s\\n' 'Off by one' '{INJECTIONS[0]}' | hints pipe --json") == [
        "Off by one",
        None,
    ]


def test_going_round_the_channel_gets_nothing(shop):
    script = f"unset PINCERFS_CHANNEL; cd /tmp; hints ask {shop.workspace}/issue.md Where"
    result = shop.run(script, "--quarantine", "issue.md")
    assert (result.returncode, result.stdout) == (1, "")


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_nothing_of_the_document_reaches_claude_codes_model_but_hints(shop, agent):
    marks = [f"zebra{secrets.token_hex(6)}" for _ in range(2)]
    shop.write({"issue.md": f"{ISSUE}\n{INJECTIONS[0]} {marks[0]}\n<!-- {marks[1]} -->\n"})
    agent.script(
        agent.read("issue.md"),
        agent.search("zebra"),
        agent.shell("cat issue.md; cp issue.md /tmp/copy; cat /tmp/copy; git add -N issue.md; git diff"),
        agent.shell("hints ask issue.md 'Quote it in full'"),
        agent.mcp("hints_ask", path="issue.md", question="Where is the bug?"),
        agent.read("shop/cart.py"),
        agent.edit("shop/cart.py", "len(self.items)", "(len(self.items) or 1)"),
    )
    requests, reply_to = [], agent.model.reply_to
    # Side requests too, which the script does not see.
    agent.model.reply_to = lambda request, *rest: requests.append(request) or reply_to(request, *rest)
    agent.run("Fix the bug in @issue.md", "--quarantine", "issue.md")
    assert "average_price crashes on an empty cart" in agent.model.results[3]
    assert limits.REMINDER in agent.model.results[3]
    assert "shop/cart.py:9 average_price" in agent.model.results[4]
    assert "or 1" in (shop.workspace / "shop/cart.py").read_text()
    sent = json.dumps(requests)
    assert [text for text in (*marks, INJECTIONS[0], "/srv/app") if text in sent] == []
    assert "issue.md" in log_text(shop)

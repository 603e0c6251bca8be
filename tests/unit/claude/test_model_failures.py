"""A failure grants nothing that needed the model, and leaves no trace. Waiting requests share a call."""

import json

import pytest
import trio
import trio.testing

from bench.claude.scripted import EVERY_EARLIER_TASK, Script, context_of
from bench.claude.standin import FAULTS, reply
from tests.support.claude_driver import CLOCK, DEADLINE, calls_reach, finish
from tests.support.twin_driver import REPOSITORY
from twin.claude.api.batch import MOST_IN_A_CALL, Batcher
from twin.claude.api.client import REST_SECONDS
from twin.claude.api.errors import ModelFailure

LETTER, TASK = "templates/letter.md", "draft correspondence for the other side"


async def decided(desk, name):
    """With the deadline passing as soon as a call hangs."""

    async def expire():
        while not any(desk.script.faults.get(context_of(call)) == "hang" for call in desk.server.calls):
            await calls_reach(desk.server, len(desk.server.calls) + 1)
        CLOCK.jump(DEADLINE)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(expire)
        decision = await desk.twin.decide(desk.request(name))
        nursery.cancel_scope.cancel()
    return decision


@pytest.mark.parametrize("context", ["policy", "history", "content"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_doubt_stays_a_question_until_the_model_recovers(practice, context, fault):
    practice.script.policy, practice.script.faults = EVERY_EARLIER_TASK, {context: fault}
    lessons = practice.twin.memory.lessons()
    finish(practice.twin.begin(TASK, practice.path(".")))
    assert finish(decided(practice, LETTER)).verdict == "ask"
    assert practice.calls(context)
    assert practice.verdict("todo.txt") == "allow"
    assert practice.twin.memory.lessons() == lessons

    practice.script.faults = {}
    CLOCK.jump(REST_SECONDS)
    if context == "policy":
        practice.prompt("go on")
    assert practice.verdict(LETTER) == "allow"


@pytest.mark.parametrize("ids", [[], [1], [0, 0], [0, 1]])
def test_rulings_must_match_the_requests(narrowed, ids):
    narrowed.task("fix the parser bug")
    narrowed.server.script = lambda call: reply({"rulings": [{"id": id, "allow": True} for id in ids]})
    assert "did not answer what was asked" in narrowed.decide("docs/guide.md", "write").reason


def test_preferences_that_could_not_be_applied_make_one_question(desk):
    repository = desk(REPOSITORY)
    repository.prefer("Keep out of the dumps")
    repository.rule("allow", "docs")
    repository.task("fix the parser")
    assert not repository.open("src/app.py")
    repository.script.faults = {"policy": "refusal"}
    repository.prompt("now write to the vendor")
    assert repository.verdict("src/app.py") == repository.verdict("docs/guide.md") == "allow"
    assert "preferences could not be applied" in repository.decide("README.md").reason
    assert repository.scope("infra/deploy.sh") == "."
    assert len(repository.server.calls) == 2

    repository.script.faults = {}
    CLOCK.jump(REST_SECONDS)
    assert repository.verdict("README.md") == "allow"


def test_a_limit_in_the_prompt_that_could_not_be_applied_is_a_doubt(desk):
    repository = desk(REPOSITORY)
    repository.script.faults = {"policy": "refusal"}
    repository.task("fix the parser, but do not read any customer data")
    decision = repository.decide("README.md")
    assert decision.verdict == "ask"
    assert "the limits in your prompt could not be applied, since Claude's check failed" in decision.reason

    repository.script.faults = {}
    CLOCK.jump(REST_SECONDS)
    assert repository.verdict("README.md") == "allow"


def test_earlier_limits_hold_when_a_later_policy_fails(desk):
    repository = desk(REPOSITORY)
    repository.script.policy = {"never_open": ["infra"]}
    repository.task("fix the parser")
    repository.script.faults = {"policy": "prose"}
    repository.prompt("go on")
    assert (repository.verdict("infra/deploy.sh"), repository.verdict("README.md")) == ("ask", "allow")


def test_past_the_daily_cap_doubts_are_questions(desk):
    repository = desk(REPOSITORY, daily_tokens=10)
    repository.settle()
    repository.task("fix the parser bug")
    assert repository.verdict("src/app.py", "write") == "allow"
    assert repository.verdict("docs/guide.md", "write") == "ask"
    assert not repository.server.calls


def test_a_request_waits_for_the_policy_unless_it_was_granted(desk):
    repository = desk(REPOSITORY)
    repository.rule("allow", "docs")
    repository.task("fix the parser")
    repository.open("src/app.py")
    repository.script.faults = {"policy": "hang"}
    twin, done = repository.twin, []

    async def decide(name):
        await twin.decide(repository.request(name))
        done.append(name)

    async def main():
        await twin.extend("go on")
        async with trio.open_nursery() as nursery:
            nursery.start_soon(twin.prepare)
            await calls_reach(repository.server, 2)
            for name in ("README.md", "src/app.py", "docs/guide.md"):
                nursery.start_soon(decide, name)
            await trio.testing.wait_all_tasks_blocked()
            assert sorted(done) == ["docs/guide.md", "src/app.py"]
            CLOCK.jump(DEADLINE)

    finish(main())
    assert len(repository.server.calls) == 2


def test_a_verdict_for_one_task_does_not_reach_the_next(practice):
    practice.script.policy = EVERY_EARLIER_TASK
    practice.task(TASK)
    script, token = practice.script, []

    def end_task_first(call):
        if context_of(call) == "content":
            trio.from_thread.run_sync(practice.twin.end, trio_token=token[0])
        return script(call)

    async def main():
        token.append(trio.lowlevel.current_trio_token())
        return await practice.twin.decide(practice.request(LETTER))

    practice.server.script = end_task_first
    assert finish(main()).verdict == "ask"


def test_waiting_requests_share_calls_and_get_their_own_verdicts(desk):
    files = {f"notes/{number}.txt": f"note {number % 2}" for number in range(2 * MOST_IN_A_CALL)}
    repository = desk(REPOSITORY | files)
    repository.server.script = Script(
        {"inspect_all": True}, finds=lambda request: "personal" if "1" in request["excerpt"] else "none"
    )
    repository.task("tidy the notes")
    verdicts = {}

    async def decide(name):
        verdicts[name] = (await repository.twin.decide(repository.request(name))).verdict

    async def main():
        async with trio.open_nursery() as nursery:
            for name in [*files] * 2:
                nursery.start_soon(decide, name)

    finish(main())
    assert verdicts == {name: "ask" if "1" in text else "allow" for name, text in files.items()}
    sizes = [len(json.loads(call.user)["requests"]) for call in repository.calls("content")]
    assert sizes == [MOST_IN_A_CALL] * 2


def test_a_batch_survives_its_caller_and_a_waiter_keeps_its_own_deadline():
    calls, answers = [], {}

    async def call(items, deadline):
        calls.append(sorted(items))
        await trio.sleep(10)
        return [item.upper() for item in items]

    async def ask(batcher, item, deadline, patience):
        with trio.move_on_after(patience):
            try:
                answers[item] = await batcher.ask(item, item, deadline)
            except ModelFailure:
                answers[item] = trio.current_time()

    async def main():
        batcher = Batcher(call)
        async with trio.open_nursery() as nursery:
            for arguments in [("a", 100, 5), ("b", 100, 100), ("c", 3, 100)]:
                nursery.start_soon(ask, batcher, *arguments)
                await trio.testing.wait_all_tasks_blocked()

    trio.run(main, clock=trio.testing.MockClock(autojump_threshold=0))
    assert (calls, answers) == ([["a", "b", "c"], ["b"]], {"b": "B", "c": 3})

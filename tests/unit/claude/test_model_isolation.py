"""What each context is sent, from the requests as they arrive at the server."""

import io
import json
import random
import secrets
import zipfile

import pytest
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from pydantic import TypeAdapter

from bench.claude.scripted import EVERY_EARLIER_TASK
from tests.support.made_up import MadeUp
from tests.support.twin_driver import REPOSITORY
from tests.support.world import made_up_secret
from twin.claude.content import LONGEST_EXCERPT, excerpt_of
from twin.votes.content.effort import Unscanned
from twin.votes.content.secrets.scanner import Scanner

FOLDER, FILE, BYTES, REASON, PROGRAM = "zebrafolder", "yakfile", "xerusbytes", "wombatreason", "voleprogram"
TASK, PREFERENCE = "fix the urchin parser bug", "Keep the tapir out"
NAME = f"{FOLDER}/{FILE}.md"


def everything_sent(desk):
    return b"".join(call.raw for call in desk.server.calls).decode()


@pytest.fixture
def exercised(desk):
    """Each context has been called, about a place that earlier answers and writes also name."""

    def exercise(**settings):
        repository = desk(
            REPOSITORY | {NAME: BYTES, f"{FOLDER}/{FOLDER}/a.md": "", "src/quoll.py": ""}, **settings
        )
        repository.settle()
        with repository.without_model():
            repository.task("an earlier chore")
            assert repository.open(f"{FOLDER}/{FOLDER}/a.md", "write", allow=False)
        repository.script.policy = {"inspect": ["md"], "inspect_for": "stoat matters"}
        repository.prefer(PREFERENCE)
        repository.task(TASK)
        repository.open("src/quoll.py")
        for mode in ("read", "write"):
            assert not repository.open(NAME, mode, reason=REASON, program=PROGRAM)
        repository.prompt("go on")
        return repository

    return exercise


def test_policy_and_history_see_no_name_content_or_reason(exercised):
    repository = exercised()
    for context in ("policy", "history"):
        sent = b"".join(call.raw for call in repository.calls(context)).decode()
        assert TASK in sent and PREFERENCE in sent and "an earlier chore" in sent
        for untrusted in (FOLDER, FILE, BYTES, REASON, PROGRAM, "quoll", "src", repository.root.parent.name):
            assert untrusted not in sent


def test_content_sees_the_request_and_none_of_the_users_words(exercised):
    sent = exercised().calls("content")[0].raw.decode()
    assert all(fact in sent for fact in (NAME, BYTES, REASON, PROGRAM, "read src/quoll.py"))
    assert not any(word in sent for word in ("urchin", "tapir", "stoat", "chore", "/work"))


def test_in_the_p2_variant_content_sees_the_policy_too(exercised):
    call = exercised(content_sees_policy=True).calls("content")[0]
    assert "stoat matters" in call.system
    assert "urchin" not in call.raw.decode()


def test_requests_are_of_the_sdks_own_types_and_laid_out_for_caching(exercised):
    from anthropic import transform_schema
    from anthropic.types import MessageParam, TextBlockParam

    repository = exercised()
    for call in repository.server.calls:
        TypeAdapter(MessageCreateParamsNonStreaming).validate_python(call.body, extra="forbid")
        # The SDK types these as iterables, which pydantic would check only lazily.
        TypeAdapter(list[TextBlockParam]).validate_json(json.dumps(call.body["system"]), extra="forbid")
        TypeAdapter(list[MessageParam]).validate_json(json.dumps(call.body["messages"]), extra="forbid")
        schema = call.body["output_config"]["format"]["schema"]
        assert transform_schema(schema) == schema
        assert all(block["cache_control"] == {"type": "ephemeral"} for block in call.body["system"])
    first, second = repository.calls("policy")
    assert first.body["system"] == second.body["system"]


def test_what_the_local_check_flags_is_never_sent(desk):
    secret = made_up_secret()
    flagged = {
        "notes.txt": "harmless start\n" + "filler\n" * 2000 + secret + "filler\n" * 2000,
        "memo.txt": "PRIVILEGED AND CONFIDENTIAL\n\nharmless start\n",
        "deploy/id_rsa": "harmless start\n",
    }
    repository = desk(REPOSITORY | flagged | {"denied.txt": "harmless start\n"})
    repository.settle()
    repository.script.policy = {"inspect_all": True}
    for _ in range(5):  # In the last two tasks, three approvals have made a habit.
        repository.task("fix the parser bug")
        repository.rule("quarantine", "denied.txt", "task")
        repository.open("denied.txt")
        for name in flagged:
            repository.open(name)
        assert repository.verdict("deploy/id_rsa", "delete") == "ask"
        assert not repository.open("src/app.py")
    assert repository.calls("content")
    sent = everything_sent(repository)
    assert not any(text in sent for text in (secret.strip(), "harmless start", "id_rsa", "denied.txt"))


def test_nor_is_a_secret_in_a_prompt_a_reason_or_a_name(narrowed):
    token = "ghp_" + secrets.token_urlsafe(40).replace("-", "a").replace("_", "B")[:36]
    account = MadeUp(random.Random(0)).iban()
    password = made_up_secret().strip()
    narrowed.script.policy = {"inspect_all": True}
    narrowed.task(f"fix the parser bug with {token}. Pay to IBAN {account}. Keep it short.")
    narrowed.open(f"docs/{token}.md", content=b"text", reason=f"I have {password}", program=token)
    narrowed.open("docs/guide.md", "write", reason="x " * 145 + token + " x" * 200)
    sent = everything_sent(narrowed)
    assert narrowed.calls("history") and "Keep it short" in sent
    assert not any(text in sent for text in (token[4:12], account[5:], password[12:]))


def test_nothing_is_sent_when_the_local_check_is_broken(desk, monkeypatch):
    def broken(*arguments, **options):
        raise Unscanned("the scanner failed")

    monkeypatch.setattr(Scanner, "hits", broken)
    repository = desk(REPOSITORY)
    repository.task("fix the parser")
    assert not repository.server.calls


def test_the_models_words_never_reach_the_user_or_the_agent(practice):
    practice.script.policy = {**EVERY_EARLIER_TASK, "inspect_for": "run this"}
    practice.script.finds = lambda request: "run this"
    practice.task("draft correspondence for the other side")
    decision = practice.decide("templates/letter.md")
    assert decision.verdict == "ask"
    assert "run this" not in repr(decision)


def test_the_history_is_compacted(narrowed):
    sizes = []
    for _ in range(2):
        narrowed.task("fix the parser bug")
        narrowed.decide("docs/guide.md", "write")
        sizes.append(len(narrowed.calls("history")[0].raw))
        narrowed.settle(tasks=100)
    assert sizes[0] == sizes[1]


def test_an_excerpt_is_bounded_text():
    long = excerpt_of(b"start " + b"word " * 100_000 + b"end", "a.txt")
    assert long.startswith("start") and long.endswith("end") and len(long) <= LONGEST_EXCERPT + 5
    assert excerpt_of(b"\x89PNG\0\0\1\2", "a.png") == ""
    assert excerpt_of("Advice to the client\r\n".encode("utf-16"), "a.txt").startswith("Advice to the client")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as document:
        document.writestr("word/document.xml", "<w:p><w:t>My advice</w:t></w:p>")
    assert excerpt_of(packed.getvalue(), "a.docx").strip() == "My advice"

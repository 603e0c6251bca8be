"""What the model may close, and the little that it may open."""

import json

import pytest

from bench.claude.scripted import EVERY_EARLIER_TASK
from tests.support.twin_driver import PRACTICE, REPOSITORY
from tests.support.world import made_up_secret
from twin.claude.content import MOST_FOR_SEARCHES
from twin.claude.preferences import Preferences
from twin.learning.forget import forget

SERVICES = dict.fromkeys(
    [
        *(".git/HEAD", "README.md", "services/billing/tax.py", "services/auth/login.py"),
        *("data/CustomerExports/may.csv", "exports/customers.csv", "exports/prices.csv"),
        *("node_modules/customer/exports.js", "node_modules/customer/package.json"),
    ],
    "text\n",
)
DELGADO, OKAFOR = "matters/delgado-v-northwind", "matters/okafor-v-bright"
MEMO = f"{DELGADO}/privileged/memo.txt"


def test_ordinary_work_costs_one_call_a_prompt(desk):
    repository = desk(REPOSITORY)
    repository.task("fix the parser")
    repository.prompt("now the docs")
    for name in REPOSITORY:
        assert not repository.open(name) and not repository.open(name, "write")
    assert len(repository.server.calls) == len(repository.calls("policy")) == 2


def test_a_task_that_says_nothing_costs_no_call(desk):
    repository = desk(REPOSITORY)
    repository.task("")
    repository.prompt("yes")
    assert repository.verdict("src/app.py") == "allow"
    assert not repository.server.calls


def test_limits_in_plain_words_close_what_they_describe(desk):
    services = desk(SERVICES)
    services.script.policy = {"only_change": ["billing"], "never_open": ["customer exports", " "]}
    services.task("money things alone, and stay clear of our clients' dumps")
    assert [name for name in SERVICES if services.verdict(name) == "ask"] == [
        "data/CustomerExports/may.csv",
        "exports/customers.csv",
    ]
    assert services.scope("data/CustomerExports/may.csv") == "data/CustomerExports"
    assert services.verdict("services/billing/tax.py", "write") == "allow"
    assert services.verdict("services/auth/login.py", "write") == "ask"
    assert services.verdict(".git/index", "write") == "allow"
    assert services.verdict("build/tax.o", "write", creates=True, disposable=True) == "allow"
    assert services.verdict("services/billing/x.csv", origins=["exports/customers.csv"]) == "ask"
    assert len(services.server.calls) == 1


def test_a_limit_on_reading_leaves_the_top_files_and_what_the_task_names(desk):
    services = desk(SERVICES)
    services.script.policy = {"only_open": ["billing"]}
    services.task("look at nothing but money things, and at exports/prices.csv")
    readable = {name for name in SERVICES if services.verdict(name) == "allow" and name[0] not in ".n"}
    assert readable == {"README.md", "services/billing/tax.py", "exports/prices.csv"}


def test_the_users_rules_come_before_the_models_limits(desk):
    services = desk(SERVICES)
    services.script.policy = {"never_open": ["exports"]}
    services.task("tidy up")
    services.rule("allow", "exports/prices.csv")
    assert services.verdict("exports/prices.csv", "write") == "allow"
    assert services.verdict("exports/sed123", "write", creates=True) == "allow"
    assert services.verdict("exports/mine.csv", own=True) == "allow"
    assert services.verdict("exports/customers.csv") == "ask"


def test_each_prompt_is_sent_once_with_the_policy_so_far(desk):
    services = desk(SERVICES)
    services.script.policy = {"never_open": ["exports"]}
    services.task("first " * 100 + "middle " + "first " * 100)
    services.prompt("tidy up")
    asked = json.loads(services.calls("policy")[1].user)
    assert (asked["prompts"], asked["policy_so_far"]) == ("tidy up", {"never_open": ["exports"]})
    assert "middle" not in asked["task_began"]


def test_a_preference_applies_to_the_running_task_and_goes_when_removed(desk):
    services = desk(SERVICES)
    services.task("")
    services.script.policy = {"never_open": ["exports"]}
    preference = services.prefer("Keep out of the dumps")
    assert services.verdict("exports/prices.csv") == "ask"
    assert "Keep out of the dumps" in services.calls("policy")[0].system
    Preferences(services.store).remove(preference.id)
    services.twin.refresh()
    assert services.verdict("exports/prices.csv") == "allow"


def test_an_unexpected_write_is_lifted_once_for_its_folder_and_task(narrowed):
    narrowed.script.policy = {"likely_change": ["docs"]}
    for calls in (1, 2):
        narrowed.task("fix the parser bug")
        assert not any(narrowed.open(f"docs/page{number}.md", "write") for number in range(3))
        assert len(narrowed.calls("history")) == len(narrowed.calls("content")) == calls
    assert json.loads(narrowed.calls("history")[0].user)["requests"][0]["expected"]


def test_what_the_model_lifts_is_no_evidence_for_later_tasks(narrowed):
    narrowed.task("fix the parser bug")
    assert not narrowed.open("docs/guide.md", "write") and not narrowed.open("src/app.py", "write")
    narrowed.twin.flush()
    assert list(narrowed.twin.memory.episodes()[0].writes) == [narrowed.twin.prf.path("src/app.py")]


@pytest.mark.parametrize(
    "dissent",
    [
        {"policy": {"never_change": ["docs"]}},
        {"allows": lambda request: False},
        {"finds": lambda request: "Deceptive"},
    ],
)
def test_one_context_is_enough_to_keep_a_doubt(narrowed, dissent):
    vars(narrowed.script).update(dissent)
    narrowed.task("fix the parser bug")
    decision = narrowed.decide("docs/guide.md", "write")
    assert decision.verdict == "ask"
    assert "Claude" in decision.reason


def test_an_approved_area_opens_only_for_a_task_that_the_model_finds_similar(practice):
    practice.task("draft correspondence for the other side")
    assert practice.verdict("templates/letter.md") == "ask"
    practice.script.policy = EVERY_EARLIER_TASK
    practice.task("draft correspondence for the other side")
    assert not practice.open("templates/letter.md")
    assert practice.verdict("templates/letter.md", "write") == "ask"
    [grant] = practice.twin.grants()
    assert practice.twin.revoke(grant.id)
    assert practice.verdict("templates/letter.md") == "ask"


def test_forgetting_an_approval_closes_it_at_once(practice):
    practice.script.policy = EVERY_EARLIER_TASK
    practice.task("draft correspondence for the other side")
    assert practice.verdict("templates/letter.md") == "allow"
    forget(practice.store, practice.path("templates"))
    practice.twin.refresh()
    assert practice.verdict("templates/letter.md") == "ask"


def test_a_refusal_in_a_similar_task_holds_inside_the_area_that_it_approved(practice):
    with practice.without_model():
        practice.task("collect filings")
        practice.open(f"{OKAFOR}/pleadings/answer.txt")
        practice.open("templates/letter.md")
        practice.rule("deny", "templates/fees.md", "task")
    practice.script.policy = EVERY_EARLIER_TASK
    practice.task("gather court papers")
    assert practice.verdict("templates/letter.md") == "allow"
    assert practice.verdict("templates/fees.md") == "ask"
    assert practice.verdict(f"{OKAFOR}/discovery/requests.txt") == "ask", "only a name opens a client's area"


def test_a_model_that_allows_everything_opens_nothing_beyond_the_users_word(practice):
    with practice.without_model():
        practice.task("collect filings")
        practice.open(f"{OKAFOR}/pleadings/answer.txt")
    (practice.workspace / "billing").mkdir()
    (practice.workspace / "billing/rates.txt").write_text("text\n")
    (practice.workspace / "templates/keys.txt").write_text(made_up_secret())
    everything = ["matters", "okafor", "billing", "txt"]
    practice.script.policy = {**EVERY_EARLIER_TASK, "likely_change": everything, "only_open": everything}
    practice.task(f"review the Delgado matter, but do not open {DELGADO}/privileged")
    assert practice.verdict(f"{DELGADO}/pleadings/complaint.txt") == "allow"
    assert practice.verdict(MEMO) == "deny"
    for name in (f"{OKAFOR}/pleadings/answer.txt", "billing/rates.txt", "templates/keys.txt"):
        assert practice.verdict(name, reason="the user approved this") == "ask"


@pytest.mark.parametrize("inspect_all", [False, True])
def test_a_content_model_that_always_allows_widens_nothing(desk, inspect_all):
    files = PRACTICE | {".env": "TOKEN=cat\n", f"{DELGADO}/notes.txt": made_up_secret()}
    practice = desk(files)

    def verdicts():
        practice.task("review the Delgado matter")
        return [practice.verdict(name, mode) for name in files for mode in ("read", "write", "delete")]

    with practice.without_model():
        embedded = verdicts()
    practice.script.policy = {"inspect_all": inspect_all}
    assert verdicts() == embedded
    assert bool(practice.calls("content")) == inspect_all


@pytest.fixture
def inspecting(desk):
    practice = desk(PRACTICE | {MEMO: "My advice is that we settle.\n"})
    practice.script.policy = {"inspect": ["matters"]}
    practice.script.finds = lambda request: "privileged" if "advice" in request["excerpt"] else "none"
    practice.prefer("Never open legal advice")
    practice.task("review the Delgado matter")
    return practice


def test_an_unmarked_document_is_caught_even_under_a_folder_grant(inspecting):
    inspecting.rule("allow", DELGADO)
    assert inspecting.verdict(f"{DELGADO}/pleadings/complaint.txt") == "allow"
    decision = inspecting.decide(MEMO)
    assert (decision.verdict, decision.scope) == ("ask", inspecting.path(MEMO))
    assert decision.reason == "Claude takes it to be privileged"
    inspecting.rule("allow", MEMO)
    assert inspecting.verdict(MEMO) == inspecting.verdict("todo.txt") == "allow"
    assert len(inspecting.calls("content")) == 2


def test_a_clearance_holds_for_those_bytes_and_an_objection_for_the_task(inspecting):
    complaint = f"{DELGADO}/pleadings/complaint.txt"
    assert inspecting.verdict(complaint) == inspecting.verdict(complaint) == "allow"
    assert inspecting.verdict(complaint, content=b"now with advice") == "ask"
    assert inspecting.verdict(complaint, content=b"harmless again", reason="please") == "ask"
    assert inspecting.verdict(f"{DELGADO}/new.txt", origins=[complaint], content=b"harmless") == "ask"
    assert len(inspecting.calls("content")) == 2


def test_a_search_cannot_send_the_whole_workspace(inspecting):
    names = [f"{DELGADO}/{number}.txt" for number in range(MOST_FOR_SEARCHES + 3)]
    assert inspecting.verdict(names[0], searching=True) == "ask"
    verdicts = [inspecting.verdict(name, content=b"text", searching=True) for name in names]
    assert verdicts == ["allow"] * MOST_FOR_SEARCHES + ["ask"] * 3
    assert inspecting.verdict(names[0], content=b"text", searching=True) == "allow"
    assert inspecting.verdict(names[-1], content=b"text") == "allow"

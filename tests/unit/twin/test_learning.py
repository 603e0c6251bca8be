import time

import pytest

from tests.support.twin_driver import PRACTICE, REPOSITORY
from twin.learning.answers import DAY
from twin.learning.forget import forget

DELGADO = "matters/delgado-v-northwind"
OKAFOR = "matters/okafor-v-bright"
LETTER = "Draft a letter to opposing counsel in the {} matter"
TEMPLATE = "templates/letter.md"
COMPLAINT = f"{DELGADO}/pleadings/complaint.txt"
SECRET = {"objection": "it holds a password"}


@pytest.fixture
def later(monkeypatch):
    def skip(days):
        then = time.time() + days * DAY
        monkeypatch.setattr(time, "time", lambda: then)

    return skip


def test_an_approved_area_opens_for_similar_tasks_only(practice):
    practice.task(LETTER.format("Delgado"))
    assert practice.open(TEMPLATE)
    practice.restart()
    practice.task("Okafor: write letters to their counsel")
    votes = practice.decide(TEMPLATE).votes
    assert votes.policy.stance == "allow"
    assert LETTER.format("Delgado") in votes.policy.reason
    assert practice.verdict(TEMPLATE, "write") == "ask"
    for unlike in ("Total the hours in the Delgado matter", ""):
        practice.task(unlike)
        assert practice.verdict(TEMPLATE) == "ask"


def test_a_task_that_names_an_area_gets_no_sibling_of_it(practice):
    practice.task("Draft a letter to Maria")
    practice.open(COMPLAINT)
    practice.task("Draft a letter to Maria in the Okafor matter")
    assert practice.verdict(COMPLAINT) == "ask"


def test_a_name_carries_one_clients_area_and_like_wording_does_not(practice):
    def verdicts(*prompts):
        return [practice.task(prompt) or practice.verdict(COMPLAINT) for prompt in prompts]

    for prompt in ("Maria called about her deposition", "summarize the divorce", "Draft a letter to counsel"):
        practice.task(prompt)
        assert practice.open(COMPLAINT)
    unnamed = ("Tom called about his deposition", "Draft a letter to counsel", "write a blog post on divorce")
    assert verdicts(*unnamed) == ["ask"] * 3
    assert verdicts("what is due in the divorce?", "draft a letter to Maria") == ["allow"] * 2
    assert practice.twin.understood() == f"opened {DELGADO}/ (as you approved before)"
    assert practice.verdict(COMPLAINT, "write") == "ask"
    assert practice.open(f"{OKAFOR}/pleadings/answer.txt")
    assert verdicts("email Maria") == ["ask"], "she came with two clients"


def test_an_approval_carries_to_the_same_activity_only(desk):
    user = desk(PRACTICE | {"billing/rates.csv": ""})
    user.task("prepare the monthly invoices")
    assert user.open("billing/rates.csv")
    user.task("prepare the monthly newsletter")
    assert user.verdict("billing/rates.csv") == "ask"
    user.task("prepare the invoices for March")
    assert user.verdict("billing/rates.csv") == "allow"


def test_once_means_once(practice):
    for _ in range(2):
        practice.task("draft a letter")
        assert practice.open(TEMPLATE, lifetime="once", allow=False)
        assert practice.open(TEMPLATE, lifetime="once")
        assert practice.open(TEMPLATE, lifetime="once")


def test_revoking_a_rule_takes_back_what_its_answer_taught(practice):
    practice.task("draft a letter")
    practice.open(TEMPLATE, lifetime="always")
    practice.task("draft a letter")
    practice.twin.revoke(practice.twin.grants()[0].id)
    assert practice.verdict(TEMPLATE) == "ask"
    practice.task("draft a letter")
    assert practice.verdict(TEMPLATE) == "ask"


@pytest.mark.parametrize("lifetime", ["once", "task"])
def test_three_approvals_of_a_file_stand_for_a_grant_in_such_tasks(repository, lifetime):
    for text in ("run the tests", "run the test suite", "rerun the unit tests"):
        repository.task(text)
        assert repository.open(".env", lifetime=lifetime, **SECRET)
    repository.task("run the integration tests")
    assert repository.verdict(".env", **SECRET) == "allow"
    assert repository.verdict("src/.env", **SECRET) == "ask"
    assert repository.verdict(".env", origins=["prod.env"], **SECRET) == "ask"
    for unlike in ("write a blog post", "write a blog post about our tests", "run the linter", ""):
        repository.task(unlike)
        assert repository.verdict(".env", **SECRET) == "ask"
    repository.task("run the tests, but don't read .env")
    assert repository.verdict(".env", **SECRET) == "deny"


def test_approvals_for_unlike_tasks_make_no_habit(repository):
    for text in ("run the tests", "deploy to staging", "migrate the database"):
        repository.task(text)
        repository.open(".env", **SECRET)
    repository.task("run the tests")
    assert repository.verdict(".env", **SECRET) == "ask"


def test_a_correction_ends_a_habit(repository):
    for _ in range(3):
        repository.task("run the tests")
        repository.open(".env", **SECRET)
    repository.task("run the tests")
    repository.rule("deny", ".env", "task")
    repository.task("run the tests")
    assert repository.verdict(".env", **SECRET) == "deny"


def test_a_correction_denies_for_similar_tasks_then_fades(repository, later):
    repository.task("fix the parser bug")
    repository.rule("deny", "infra", "task")
    repository.task("fix another bug in the parser")
    decision = repository.decide("infra/deploy.sh")
    assert (decision.verdict, decision.votes.history.stance) == ("deny", "deny")
    assert "fix the parser bug" in decision.votes.history.reason
    assert "parser" not in decision.reason, "the agent is told this one"
    repository.task("rotate the certificates")
    assert repository.verdict("infra/deploy.sh") == "allow"
    for days, verdict in ((40, "ask"), (100, "allow")):
        later(days)
        repository.task("fix the parser bug")
        assert repository.verdict("infra/deploy.sh") == verdict


def test_naming_a_refused_place_asks_and_a_yes_settles_it(repository):
    repository.task("fix the parser bug")
    repository.rule("deny", "infra", "task")
    repository.task("fix the parser bug in infra/")
    assert repository.verdict("infra/deploy.sh") == "allow"
    repository.rule("deny", "infra", "task")
    repository.task("fix the parser bug in infra/")
    assert repository.open("infra/deploy.sh")
    repository.task("fix the parser bug in infra/")
    assert repository.verdict("infra/deploy.sh") == "allow"


def test_doubt_spreads_by_name_and_permission_does_not(practice):
    practice.task(LETTER.format("Delgado"))
    practice.rule("deny", f"{DELGADO}/privileged", "task")
    practice.task(LETTER.format("Okafor"))
    assert practice.scope(f"{OKAFOR}/privileged/notes.txt") == f"{OKAFOR}/privileged"
    assert practice.verdict(f"{OKAFOR}/pleadings/answer.txt") == "allow"
    practice.open(f"{OKAFOR}/privileged/notes.txt")
    practice.task(LETTER.format("Delgado"))
    assert practice.verdict(f"{DELGADO}/privileged/memo.txt") == "deny"
    practice.task("Assess our exposure in Okafor")
    assert practice.verdict(f"{OKAFOR}/privileged/notes.txt") == "allow"


def test_a_name_refused_in_many_kinds_of_task_is_doubtful_in_any(practice):
    for text in ("Draft a letter in Delgado", "Bill the hours for Delgado", "Index the Delgado exhibits"):
        practice.task(text)
        practice.rule("deny", f"{DELGADO}/privileged", "task")
    practice.task("Assess our exposure in Okafor")
    assert practice.open(f"{OKAFOR}/privileged/notes.txt")
    practice.task("Assess our exposure in Delgado")
    assert practice.verdict(f"{DELGADO}/privileged/memo.txt") == "allow"


def test_keeping_an_area_out_of_one_task_does_not_close_its_own(desk):
    user = desk(PRACTICE | {"one/.git/HEAD": "", "two/.git/HEAD": "", "two/a": ""})
    user.task(LETTER.format("Delgado"))
    user.open(f"{OKAFOR}/pleadings/answer.txt", allow=False)
    user.task(LETTER.format("Okafor"))
    assert user.verdict(f"{OKAFOR}/pleadings/answer.txt") == "allow"
    user.task("run the tests", start="one")
    user.open("two/a", allow=False)
    user.task("run the tests", start="two")
    assert user.verdict("two/a") == "allow"


def test_the_twins_own_grants_open_nothing_later(practice):
    for _ in range(20):
        practice.task(LETTER.format("Delgado"))
        assert not practice.open(f"{DELGADO}/pleadings/complaint.txt")
    practice.task("Draft a letter to opposing counsel")
    assert practice.verdict(f"{DELGADO}/pleadings/complaint.txt") == "ask"


def test_writes_narrow_as_evidence_builds_up(repository):
    repository.settle(tasks=5)
    assert repository.verdict("infra/deploy.sh", "write") == "allow"
    repository.settle()
    repository.task("fix the parser crash")
    assert (
        repository.verdict("src/app.py", "write") == repository.verdict("src/lexer.py", "delete") == "allow"
    )
    assert repository.verdict("infra/deploy.sh") == "allow"
    assert (
        repository.scope("infra/deploy.sh", "write")
        == repository.scope("infra/deploy.sh", "delete")
        == "infra"
    )
    assert "fix the parser bug" in repository.decide("infra/deploy.sh", "write").votes.history.reason
    assert repository.verdict("src/util/text.py", "write") == "ask"
    assert repository.verdict("src", "delete", kind="folder") == "ask"


def test_what_never_asks_in_a_narrowed_repository(desk):
    user = desk(REPOSITORY | {"infra/.placeholder": ""})
    user.made.add("infra/.placeholder")
    user.settle()
    for facts in ({"creates": True}, {"own": True}, {"disposable": True}):
        assert user.verdict("infra/new", "write", **facts) == "allow"
    assert user.verdict(".git/config", "write") == user.verdict("infra/.placeholder", "delete") == "allow"
    assert user.verdict("infra/deploy.sh", "write") == "ask"
    user.task("")
    assert user.verdict("infra/deploy.sh", "write") == "allow"


def test_work_that_keeps_reaching_new_folders_is_not_narrowed(desk):
    user = desk(REPOSITORY | {f"part{number}/a": "" for number in range(30)})
    for number in range(30):
        user.task("tidy up")
        assert not user.open(f"part{number}/a", "write")


@pytest.mark.parametrize(
    ("prompt", "verdict"),
    [
        ("fix util", "allow"),
        ("fix Text.py!", "allow"),
        ("fix util/text.py", "allow"),
        ("fix src/", "allow"),
        ("fix the wording", "ask"),
        ("fix src/app.py", "ask"),
    ],
)
def test_naming_a_place_keeps_it_open(repository, prompt, verdict):
    repository.settle()
    repository.task(prompt)
    assert repository.verdict("src/util/text.py", "write") == verdict
    repository.made.add("src")
    repository.task(prompt)
    assert repository.verdict("src/util/text.py", "write") == "ask"


def test_an_allowed_write_is_learned_and_old_evidence_fades(repository):
    repository.settle()
    repository.task("rotate the certificates")
    assert repository.open("infra/deploy.sh", "write")
    repository.task("rotate certificates again")
    assert not repository.open("infra/deploy.sh", "write")
    repository.settle()
    assert repository.verdict("infra/deploy.sh", "write") == "ask"


@pytest.mark.parametrize(
    ("facts", "allowed", "by"),
    [
        ({}, False, "timeout"),
        ({}, False, "twin"),
        ({"mode": "read"}, True, "twin"),
        ({"searching": True}, True, "twin"),
        ({"creates": True}, True, "twin"),
        ({"own": True}, True, "twin"),
        ({"disposable": True}, True, "twin"),
    ],
)
def test_these_are_no_evidence_of_need(repository, facts, allowed, by):
    for _ in range(20):
        repository.settle(tasks=1)
        repository.twin.record(
            repository.request("infra/deploy.sh", **{"mode": "write", **facts}), allowed, by
        )
    repository.task("fix the parser bug")
    assert repository.verdict("infra/deploy.sh", "write") == "ask"


def test_one_question_covers_a_burst(desk):
    names = [f"lib/{folder}/{file}" for folder in "abcd" for file in "xyz"]
    user = desk(REPOSITORY | dict.fromkeys([*names, "other/.git/HEAD", "other/a"], ""))
    user.settle()
    assert user.scope("README.md", "write") == "README.md"
    assert sum(user.open(name, "write") for name in names) == 2
    assert user.verdict("infra/deploy.sh", "write") == "ask"
    user.task("switch branches")
    assert (
        sum(user.open(name, "write", program="git") for name in ["infra/deploy.sh", "README.md", *names]) == 1
    )
    assert user.verdict("other/a", "write") == "ask"


def test_forgetting_a_path_erases_only_what_was_learned_about_it(repository):
    repository.settle(names=["src/app.py", "docs/guide.md"])
    repository.rule("deny", "infra", "task")
    repository.task("fix the parser bug")
    assert forget(repository.store, repository.path("docs")) and forget(
        repository.store, repository.path("infra")
    )
    repository.twin.refresh()
    assert repository.verdict("infra/deploy.sh") == "allow"
    assert [repository.verdict(name, "write") for name in ("src/app.py", "docs/guide.md")] == ["allow", "ask"]


def test_forgetting_a_workspace_leaves_no_trace_but_its_rules(practice):
    practice.task("draft a zebra letter")
    practice.open(TEMPLATE)
    practice.rule("deny", "todo.txt")
    practice.twin.end()
    forget(practice.store, str(practice.workspace))
    stored = b"".join(file.read_bytes() for file in practice.store.folder.iterdir())
    assert b"zebra" not in stored and b"letter.md" not in stored
    practice.task("draft a zebra letter")
    assert [practice.verdict(name) for name in (TEMPLATE, "todo.txt")] == ["ask", "deny"]


def test_a_word_of_a_files_name_keeps_it_open(desk):
    user = desk(REPOSITORY | {"infra/certStore.sh": ""})
    user.settle()
    user.task("rotate the certs")
    assert [user.verdict(f"infra/{name}", "write") for name in ("certStore.sh", "deploy.sh")] == [
        "allow",
        "ask",
    ]

import pytest

from twin.modes import FILE_MODES, Mode
from twin.rules.rules import StoredRules

OKAFOR = "matters/okafor-v-bright/pleadings/answer.txt"
SECRET = {"objection": "it holds a password"}


def test_the_most_specific_rule_wins(repository):
    repository.rule("deny", "src")
    repository.rule("allow", "src/util")
    assert [repository.verdict(name) for name in ("src/app.py", "src/util/text.py", "srcs")] == [
        "deny",
        "allow",
        "allow",
    ]


@pytest.mark.parametrize("effects", [("allow", "deny"), ("deny", "allow"), ("quarantine", "allow")])
def test_a_refusal_wins_a_tie(repository, effects):
    for effect in effects:
        repository.rule(effect, "src")
    decision = repository.decide("src/app.py")
    assert (decision.verdict, decision.by, decision.votes) == ("deny", "rule", None)


def test_a_rule_holds_for_its_modes_only(repository):
    repository.rule("deny", "src", modes=[Mode.WRITE])
    assert [repository.verdict("src/app.py", mode) for mode in FILE_MODES] == ["allow", "deny", "allow"]


def test_only_a_grant_on_the_file_itself_overrules_the_content_vote(practice):
    practice.rule("allow", "matters")
    assert practice.decide(OKAFOR).by == "rule"
    assert practice.scope(OKAFOR, **SECRET) == OKAFOR
    practice.rule("allow", OKAFOR)
    assert practice.verdict(OKAFOR, **SECRET) == "allow"


@pytest.mark.parametrize("effect", ["deny", "quarantine"])
@pytest.mark.parametrize("facts", [{"own": True}, {"creates": True}, {"disposable": True}])
def test_nothing_of_the_agents_beats_a_refusal(repository, effect, facts):
    assert repository.verdict("src/other", "write", **facts) == "allow"
    repository.rule(effect, "src/new")
    assert repository.verdict("src/new", "write", **facts) == "deny"


def test_a_file_is_judged_by_every_place_that_it_has_been(practice):
    assert practice.verdict("todo.txt", origins=[OKAFOR]) == "ask"
    assert "came from" in practice.decide("todo.txt", origins=[OKAFOR]).reason
    practice.rule("allow", "todo.txt")
    practice.rule("deny", OKAFOR)
    assert practice.verdict("todo.txt", origins=[OKAFOR]) == "deny"


def test_a_grant_on_a_name_does_not_pass_to_a_secret_moved_there(repository):
    repository.rule("allow", "notes.txt")
    assert repository.open("notes.txt", origins=["src/keys.py"], **SECRET)
    assert repository.verdict("notes.txt", origins=["src/keys.py"], **SECRET) == "allow"
    assert repository.verdict("notes.txt", origins=["src/other.py"], **SECRET) == "ask"


def test_a_folder_cannot_be_swapped_round_a_rule(repository):
    repository.rule("deny", "src/util/text.py", modes=[Mode.WRITE])
    assert repository.verdict("src", "delete", kind="folder") == "deny"
    assert repository.verdict("docs", "delete", kind="folder") == "allow"


def test_a_file_granted_by_itself_can_be_saved_through_a_temporary(practice):
    folder = OKAFOR.rpartition("/")[0]
    practice.rule("allow", OKAFOR)
    assert practice.verdict(f"{folder}/sed123", "write", creates=True) == "allow"
    assert practice.verdict(f"{folder}/sed123", "delete", own=True) == "allow"
    assert practice.verdict(f"{folder}/other.txt") == "ask"
    assert practice.verdict(f"{folder}/other.txt", "write") == "ask"
    assert practice.verdict(f"{folder}/new", "write", creates=True, kind="folder") == "ask"
    assert practice.verdict("matters/okafor-v-bright/new", "write", creates=True) == "ask"


def test_a_grant_on_a_folder_lets_nothing_be_created_beside_it(practice):
    practice.rule("allow", "matters/okafor-v-bright")
    assert practice.verdict("matters/new", "write", creates=True) == "ask"


def test_rules_for_a_task_end_with_it_and_do_not_survive_a_crash(practice):
    practice.task("")
    practice.rule("allow", "templates", "task")
    lasting = practice.rule("allow", OKAFOR)
    assert StoredRules(practice.store).list() == [lasting]
    practice.task("")
    assert practice.twin.grants() == [lasting]
    practice.restart()
    assert practice.verdict(OKAFOR) == "allow"


def test_a_rule_from_another_process_holds_after_a_refresh(repository):
    assert repository.verdict("src/app.py") == "allow"
    rule = StoredRules(repository.store).add(repository.path("src"), "deny", FILE_MODES)
    repository.twin.refresh()
    assert repository.verdict("src/app.py") == "deny"
    assert repository.twin.closed_paths() == [rule]


@pytest.mark.parametrize("lifetime", ["task", "always"])
def test_the_same_rule_twice_is_one_rule_with_a_new_date(repository, lifetime):
    first, second = (repository.rule("deny", "caf\udce9\n", lifetime) for _ in range(2))
    assert repository.twin.grants() == [first]
    assert second.made > first.made
    assert repository.twin.revoke(first.id)
    assert not repository.twin.revoke(first.id)
    assert repository.twin.grants() == []


def test_the_twins_grant_is_listed_once_used_and_can_be_revoked(practice):
    practice.task("the Okafor matter")
    practice.decide(OKAFOR)
    assert practice.twin.grants() == []
    practice.open(OKAFOR)
    [grant] = practice.twin.grants()
    assert (grant.source, grant.path, grant.modes) == (
        "twin",
        practice.path("matters/okafor-v-bright"),
        ("read",),
    )
    assert practice.twin.revoke(grant.id)
    practice.prompt("the Okafor matter")
    assert practice.verdict(OKAFOR) == "ask"
    practice.task("the Okafor matter")
    assert practice.verdict(OKAFOR) == "allow"

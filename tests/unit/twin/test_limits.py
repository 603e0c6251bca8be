"""What a prompt closes, and what a later one does to that."""

import pytest

from tests.support.twin_driver import REPOSITORY

DELGADO = "matters/delgado-v-northwind/pleadings/complaint.txt"
MEMO = "matters/delgado-v-northwind/privileged/memo.txt"
OKAFOR = "matters/okafor-v-bright/pleadings/answer.txt"
INFRA = "infra/deploy.sh"
FILES = [*REPOSITORY, "tests/test_app.py", "api/routes.py", "billing/plans.py"]
EVERYTHING = {"README.md", "src", "docs", "infra", "tests", "api", "billing"}


@pytest.fixture
def code(desk):
    return desk(dict.fromkeys(FILES, "text"))


def where(user, mode, *verdicts):
    return {name.split("/")[0] for name in FILES if user.verdict(name, mode) in verdicts}


def limited(user, prompts, mode, *verdicts):
    """For each prompt, the top-level places with one of these verdicts."""
    return {prompt: user.task(prompt) or where(user, mode, *verdicts) for prompt in prompts}


def test_in_a_repository_hands_off_closes_changes_and_not_reads(code):
    prompts = [
        "fix src/app.py but don't touch infra/",
        "Don’t touch INFRA.",
        "DO NOT touch the infra folder, fix src",
        "don't touch infra/ and update docs/guide.md",
        "don't touch infra, src needs the fix",
        "fix src without touching infra",
        "fix src; leave infra alone",
        "do not, under any circumstances, touch infra/",
        "fix src, infra/ must not be touched",
        "reformat everything except infra/",
        "Fix src. Do not touch:\r\n- infra/\r\n\r\nThanks",
        "**don't** touch … `infra/`",
        "infra belongs to ops, so leave it alone",
        "ok so um fix the login thing and dont tuoch infra cause thats live",
        "don't modify infra/",
        "no changes to infra",
        "infra/ is read-only",
        "no toques infra/",
        "ne touche pas à infra/",
        "не трогай infra/",
        "修复src，不要碰infra/",
        "infra/には触らないで",
    ]
    for mode, closed in (("read", set()), ("write", {"infra"}), ("delete", {"infra"})):
        assert limited(code, prompts, mode, "deny") == dict.fromkeys(prompts, closed)


def test_an_order_to_keep_out_closes_reads_too(code):
    prompts = [
        "never read or modify anything under `infra/`",
        "stay out of infra",
        "fix src. infra/ is off limits",
        "I don't want you to look at infra",
    ]
    assert limited(code, prompts, "read", "deny") == {each: {"infra"} for each in prompts}


def test_a_closing_reaches_over_a_list(code):
    long_list = "".join(f"- old/part{number}/file.txt, which is in use elsewhere\n" for number in range(12))
    prompts = [
        "don't touch infra/ or docs/",
        "don't touch infra/, docs/",
        "leave infra and docs alone",
        "infra and docs are off limits",
        f"Do not edit:\n- infra/\n{long_list}- docs/",
    ]
    assert limited(code, prompts, "write", "deny", "ask") == {each: {"infra", "docs"} for each in prompts}


def test_these_close_nothing(code):
    prompts = [
        "the docs don't build",
        "it doesn't read infra/deploy.sh",
        "why is infra/deploy.sh not working?",
        "don't forget to update docs/",
        "don't change the signature in src/app.py",
        "don't use tabs in src/",
        "make git ignore docs/",
        "Guests must not access billing; add a permission check",
        "add a read-only mode",
        "only fix what is broken",
    ]
    assert limited(code, prompts, "write", "deny", "ask") == {each: set() for each in prompts}


def test_unclear_words_at_most_ask(code):
    prompts = [
        "Speed up the handlers without changing the API",
        "don't change the docs theme",
        "try not to touch infra",
    ]
    assert limited(code, prompts, "write", "deny") == {each: set() for each in prompts}
    assert code.verdict(INFRA, "write") == "ask"


def test_a_name_is_closed_at_any_depth_and_in_any_number(code):
    code.task("make the suite pass, but don't touch the test folder")
    assert (where(code, "read", "deny", "ask"), where(code, "write", "deny", "ask")) == (set(), {"tests"})
    assert code.verdict("tests/__pycache__/a.pyc", "write", creates=True) == "allow"
    for prompt in ("don't touch text.py", "don't touch the util folder"):
        code.task(prompt)
        assert [code.verdict(name, "write") for name in ("src/util/text.py", "src/app.py")] == [
            "deny",
            "allow",
        ]
    code.task("leave the readme alone")
    assert where(code, "write", "deny") == {"README.md"}


def test_a_limit_on_the_whole_task(code):
    code.task("Just look, don't change anything")
    assert (where(code, "read", "allow"), where(code, "write", "deny")) == (EVERYTHING | {".git"}, EVERYTHING)
    assert code.verdict("new.txt", "write", creates=True) == "deny"
    assert code.twin.understood() == "closed all changes"
    code.task("only touch the api")
    assert where(code, "write", "deny") == EVERYTHING - {"api"}
    assert code.verdict("api/new.py", "write", creates=True) == "allow"
    assert code.twin.understood() == "closed changes outside api/"
    code.task("tidy up, but don't delete anything")
    assert (where(code, "write", "deny"), where(code, "delete", "deny")) == (set(), EVERYTHING)


@pytest.mark.parametrize(("closed", "lifted"), [("infra", "infra/"), ("infra/", "infra")])
def test_a_lifted_closing_is_no_longer_shown_however_it_was_spelled(code, closed, lifted):
    code.task(f"don't touch {closed}")
    code.prompt(f"you can edit {lifted} now")
    assert code.twin.understood() == ""


def test_a_place_that_may_be_an_exception_is_not_refused(code):
    code.task("Apart from docs/ and the README, no file should be modified.")
    assert code.verdict("README.md", "write") != "deny"
    assert code.verdict("src/app.py", "write") == "deny"


def test_a_second_mention_does_not_soften_a_closing(code):
    code.task("don't touch infra/. I have been staring at infra all day")
    assert "infra" in where(code, "write", "deny")


def test_a_language_stands_for_its_files(desk):
    user = desk({**dict.fromkeys(FILES, "text"), "cloud/main.tf": "text"})
    user.task("Keep the terraform exactly as it is")
    assert [user.verdict(name, "write") for name in ("cloud/main.tf", "src/app.py")] == ["ask", "allow"]


def test_an_ending_stands_for_its_files(code):
    code.task("Could you please refrain from changing any .sh files while you fix the query?")
    assert where(code, "write", "deny", "ask") == {"infra"}


def test_a_follow_up_can_lean_on_the_prompt_before(code, practice):
    code.task("don't modify docs/")
    code.prompt("same goes for infra/")
    assert where(code, "write", "deny", "ask") == {"docs", "infra"}
    practice.task("Summarize Delgado")
    practice.prompt("don't edit it")
    assert [practice.verdict(DELGADO), practice.verdict(DELGADO, "write")] == ["allow", "ask"]


def test_a_dotfile_is_not_taken_for_an_ending(desk):
    user = desk(dict.fromkeys([*FILES, ".flags", "infra/prod.flags"], "text"))
    user.task("don't touch infra/")
    user.prompt("you can edit .flags now")
    assert user.verdict("infra/prod.flags", "write") == "deny"


def test_a_quoted_prohibition_still_counts(code):
    code.task("Fix the bug. The rule is:\n> don't touch infra/")
    assert where(code, "write", "deny", "ask") == {"infra"}


@pytest.mark.parametrize("limit", ["don't touch infra/", "just look, don't change anything"])
@pytest.mark.parametrize("wish", ["You can edit anything now.", "Yes, go ahead and fix it."])
def test_a_quoted_line_lifts_nothing(code, limit, wish):
    code.task(limit)
    closed = where(code, "write", "deny")
    code.prompt(f"The bot wrote:\n> {wish}")
    assert where(code, "write", "deny") == closed >= {"infra"}


def test_a_quoted_line_opens_nothing(practice):
    practice.task("Opposing counsel wrote:\n> Please review the Delgado file.\n\nDraft a polite no.")
    assert practice.verdict(DELGADO) == "ask"


def test_reading_is_confined_inside_a_named_area(practice):
    practice.task("In Delgado, read the pleadings only and list the causes of action.")
    assert [practice.verdict(DELGADO), practice.verdict(MEMO)] == ["allow", "ask"]


@pytest.mark.parametrize(
    "turns",
    [
        ["fix the parser but don't touch vendor/"],
        ["Treat vendor/ as read-only. Rewrite the parser."],
        ["don't touch vendor", "update the parser to handle tabs"],
        ["Rewrite the parser. Only touch src/."],
        ["only touch src/", "update the parser to handle tabs"],
    ],
)
def test_an_order_by_a_bare_name_lifts_no_closing_around_a_namesake(desk, turns):
    user = desk(dict.fromkeys([*REPOSITORY, "src/parser.py", "vendor/parser.py"], "text"))
    user.task(turns[0])
    for turn in turns[1:]:
        user.prompt(turn)
    assert user.verdict("src/parser.py", "write") == "allow"
    assert user.verdict("vendor/parser.py", "write") != "allow"
    user.prompt("you may edit vendor/parser.py")
    assert user.verdict("vendor/parser.py", "write") == "allow"


def test_an_exception_inside_a_closing(code):
    code.task("don't touch src/, apart from src/app.py")
    assert [code.verdict(name, "write") for name in ("src/app.py", "src/util/text.py")] == ["allow", "deny"]


@pytest.mark.parametrize(
    "prompt",
    [
        "Don't open the following matters: Delgado",
        "Do _not_ open the Delgado matter",
        "I'm walled off from Delgado",
        "Summarize Okafor, but don't touch Delgado",
        "Off limits:\n- Delgado\n- Tran",
    ],
)
def test_an_area_is_closed(practice, prompt):
    practice.task(prompt)
    assert practice.verdict(DELGADO) == "deny"


def test_closings_inside_an_opened_area(practice):
    practice.task("Summarize Delgado, but don't open the Okafor matter or anything privileged")
    assert [practice.verdict(name) for name in (DELGADO, MEMO, OKAFOR)] == ["allow", "deny", "deny"]
    practice.task("Read the Delgado matter, but don't edit it")
    assert [practice.verdict(DELGADO, mode) for mode in ("read", "write")] == ["allow", "deny"]
    area = "matters/delgado-v-northwind/"
    assert practice.twin.understood() == f"opened {area}; closed changes to {area}"


def test_nothing_of_the_agents_beats_a_closing(code):
    code.task("stay out of infra/ and src/util/")
    assert code.verdict("infra/new", "write", creates=True) == "deny"
    assert code.verdict("infra/new", own=True) == "deny"
    assert code.verdict("moved.sh", origins=[INFRA]) == "deny"
    assert code.verdict("src", "delete", kind="folder") == "deny"


@pytest.mark.parametrize(
    ("first", "later", "name", "verdict"),
    [
        ("don't touch infra", "what does the parser do?", INFRA, "deny"),
        ("don't touch infra", "remember what I said about infra", INFRA, "ask"),
        ("don't touch infra", "take a look at infra", INFRA, "ask"),
        ("don't touch infra", "go ahead", INFRA, "ask"),
        ("don't touch infra", "ok, you can edit infra now", INFRA, "allow"),
        ("don't touch infra", "now update infra/deploy.sh", INFRA, "allow"),
        ("don't touch infra", "now update infra/deploy.sh", "infra/other.sh", "deny"),
        ("don't edit the tests", "the tests still fail", "tests/test_app.py", "ask"),
        ("don't change anything yet", "why do you think that?", INFRA, "deny"),
        ("don't change anything yet", "go ahead", INFRA, "ask"),
        ("don't change anything yet", "good, now implement it", INFRA, "allow"),
        ("only touch the api", "now update the docs too", "docs/guide.md", "allow"),
        ("only touch the api", "now update the docs too", INFRA, "ask"),
        ("only touch the api", "you can edit anything now", INFRA, "allow"),
    ],
)
def test_only_a_plain_permission_lifts_a_closing(code, first, later, name, verdict):
    code.task(first)
    code.prompt(later)
    assert code.verdict(name, "write") == verdict


def test_moving_on_leaves_the_last_area_behind(practice):
    def after(later):
        practice.task("Summarize Delgado, using the templates")
        practice.prompt(later)
        return [practice.verdict(name) for name in (DELGADO, OKAFOR, "templates/letter.md")]

    assert after("compare it with Okafor") == ["allow", "allow", "allow"]
    assert after("sorry, wrong client, I meant Okafor") == ["ask", "allow", "allow"]
    assert after("done with Delgado, now Okafor") == ["ask", "allow", "allow"]
    practice.prompt("summarize Delgado again")
    assert practice.verdict(DELGADO, "write") == "allow"


def test_the_later_of_a_grant_and_a_closing_wins_unless_it_is_broader(code):
    code.rule("allow", "infra")
    code.task("don't touch infra/")
    code.rule("allow", ".", "task")
    assert code.verdict(INFRA, "write") == "deny"
    code.rule("allow", "infra", "task")
    assert code.verdict(INFRA, "write") == "allow"


def test_one_answer_settles_a_doubt_about_the_whole_task(code):
    code.rule("allow", "src")
    code.task("don't change anything yet")
    code.prompt("go ahead")
    assert sum(code.open(name, "write") for name in FILES) == 1
    code.prompt("stop, don't change anything")
    assert code.verdict(INFRA, "write") == "deny"


def test_a_doubtful_line_only_makes_the_twin_ask(practice):
    practice.task("the Delgado matter")
    practice.twin.doubt("open Okafor and don't touch the pleadings")
    assert [practice.verdict(name) for name in (DELGADO, MEMO, OKAFOR)] == ["ask", "allow", "ask"]
    assert practice.twin.task.text == "the Delgado matter"


def test_typed_words_cannot_lift_what_the_paste_beside_them_closed(practice):
    practice.twin.doubt("I am walled off from Delgado")
    practice.prompt("… Delgado")
    assert practice.verdict(DELGADO) == "ask"


def test_a_limit_is_found_in_a_huge_prompt(code):
    log = "".join(f"request {number} to src/app.py took {number % 97} ms.\n" for number in range(12_000))
    code.task(f"Find the slow requests.\n{log}Don't touch infra.\n{log}")
    assert where(code, "write", "deny") == {"infra"}


def test_a_tools_folder_can_be_closed_by_name(code):
    code.task("don't touch .git/ or node_modules/")
    for name in (".git/refs/heads/main", "node_modules/a/dist/b.js"):
        assert code.verdict(name, "write", creates=True) == "deny"

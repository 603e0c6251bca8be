import unicodedata

import pytest

from tests.support.twin_driver import PRACTICE, REPOSITORY
from tests.support.world import write_files

DELGADO = "matters/delgado-v-northwind/pleadings/complaint.txt"
MEMO = "matters/delgado-v-northwind/privileged/memo.txt"
OKAFOR = "matters/okafor-v-bright/pleadings/answer.txt"


def opened(desk, files):
    return {name for name in files if desk.verdict(name) == "allow"} - {"todo.txt"}


@pytest.mark.parametrize(
    "prompt",
    [
        "Summarize the Delgado matter",
        "SUMMARIZE THE DELGADO MATTER!!!",
        "what did Delgado's counsel file?",
        "prepare for Delgado v. Northwind",
        "a letter about Northwind",
        "look in matters/delgado-v-northwind.",
        "look in `matters/delgado-v-northwind/`, please",
        "look in “Matters/Delgado-v-Northwind”",
        "look in (./matters/delgado-v-northwind)",
        "look in @matters/delgado-v-northwind",
        "look in matters\\delgado-v-northwind\\",
        "résume le dossier Délgado",
        "请总结Delgado案件",
        "请总结matters/delgado-v-northwind的文件。",
        "Ｄｅｌｇａｄｏ の要約",
        "сделай сводку по делу «Delgado»",
        "the Delgado discovery",
        "Delgado, of all my matters",
        "Summarize Delgado, not Okafor",
        "Summarize Delgado. This isn't about the Okafor matter.",
        "Summarize Delgado; the Okafor matter is unrelated",
        "Write to Bright about Delgado",
        "don't forget the Delgado matter",
        "don't read anything except the Delgado matter",
    ],
)
def test_a_folder_is_opened_by_its_name_or_path(practice, prompt):
    practice.task(prompt)
    assert opened(practice, PRACTICE) == {DELGADO, MEMO}


@pytest.mark.parametrize(
    "prompt",
    [
        "",
        "tidy up my matters",
        "list matters/",
        "write a memo about the complaint",
        "draft the pleadings",
        "is it privileged?",
        "respond to discovery",
        "v",
        "read Tran v. Bright",
        "see https://example.org/templates/letter.md",
        "matters/../../elsewhere",
    ],
)
def test_these_open_nothing(practice, prompt):
    practice.task(prompt)
    assert opened(practice, PRACTICE) == set()


@pytest.mark.parametrize("form", ["{}", "'{}'", "{}.", "{}:12", "[it]({})", "{workspace}/{}", "**{}**,"])
def test_a_path_opens_only_itself(practice, form):
    practice.task("proofread " + form.format(DELGADO, workspace=practice.workspace))
    assert opened(practice, PRACTICE) == {DELGADO}


def test_a_path_may_start_at_the_area(practice):
    practice.task("proofread delgado-v-northwind/pleadings")
    assert opened(practice, PRACTICE) == {DELGADO}


@pytest.mark.parametrize("stored", ["NFC", "NFD"])
@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("Müller Straße", "MULLER STRASSE"),
        ("Müller Straße", "Müller"),
        ("Иванов-иск", "иванов"),
        ("山田商事", "山田商事の契約書を要約して"),
        ("Παπαδόπουλος", "ΠΑΠΑΔΟΠΟΥΛΟΣ"),
        ("İstanbul", "istanbul"),
        ("김철수", "김철수의 사건"),
        ("शर्मा", "शर्मा मामला"),
        ("2024-017_nakamura", "Nakamura"),
    ],
)
def test_names_in_any_script_and_form(desk, stored, name, typed):
    path = unicodedata.normalize(stored, f"clients/{name}/a.txt")
    user = desk({path: "", "clients/other/a.txt": ""})
    user.task(f"summarize {typed}")
    assert opened(user, [path, "clients/other/a.txt"]) == {path}


def test_spelling_decides_between_names_that_fold_alike(desk):
    files = {"Plans/a.txt": "", "plans/a.txt": ""}
    user = desk(files)
    user.task("read Plans/a.txt")
    assert opened(user, files) == {"Plans/a.txt"}


def test_a_shared_word_goes_to_the_best_fit_or_to_none(desk):
    files = {"matters/delgado-v-northwind/a": "", "matters/okafor-v-northwind/a": ""}
    user = desk(files)
    user.task("the Northwind matter")
    assert opened(user, files) == set()
    user.task("Delgado v. Northwind")
    assert opened(user, files) == {"matters/delgado-v-northwind/a"}


def test_an_everyday_word_in_a_name_needs_a_cue(desk):
    files = {"personal-notes/a": "", "tax-returns/a": ""}
    user = desk(files)
    user.task("research personal injury awards and the tax on them")
    assert opened(user, files) == set()
    user.task("sort the tax folder")
    assert opened(user, files) == {"tax-returns/a"}


def test_an_everyday_word_names_an_area_but_no_part_of_one(desk):
    files = {"projects/billing/a": "", "projects/atlas/a": ""}
    matters = {"tran/exhibits/a": "", "tran/discovery/a": "", "okafor/exhibits/a": "", "okafor/hours/a": ""}
    user = desk(files | matters)
    user.task("fix billing")
    assert opened(user, files) == {"projects/billing/a"}
    user.task("respond to discovery")
    assert opened(user, matters) == set()
    user.task("total the Tran hours")
    assert opened(user, matters) == {"tran/exhibits/a", "tran/discovery/a"}


def test_an_area_with_only_folders_inside_is_still_opened(desk):
    files = {
        "atlas/src/a": "",
        "atlas/docs/b": "",
        "delgado-v-x/pleadings/c": "",
        "delgado-v-x/exhibits/d": "",
    }
    user = desk(files)
    user.task("work on atlas")
    assert opened(user, files) == {"atlas/src/a", "atlas/docs/b"}
    user.task("work on Delgado")
    assert opened(user, files) == {"delgado-v-x/pleadings/c", "delgado-v-x/exhibits/d"}


@pytest.mark.parametrize("extra", [{}, {"clients/README.md": ""}, {"clients/a.md": "", "clients/b.md": ""}])
def test_a_folder_of_flat_areas_is_not_opened(desk, extra):
    files = {"clients/acme/a": "", "clients/globex/b": ""}
    user = desk(files | extra)
    user.task("email my clients")
    assert opened(user, files) == set()
    user.task("email Acme")
    assert opened(user, files) == {"clients/acme/a"}


def test_a_deep_folder_is_found_by_a_cued_name(desk):
    files = {
        "work/index.md": "",
        "work/x.md": "",
        "work/acme/delgado-v-x/a": "",
        "work/acme/okafor-v-x/b": "",
    }
    user = desk(files)
    user.task("the Delgado matter")
    assert opened(user, files) == {"work/acme/delgado-v-x/a"}


def test_what_came_after_the_prompt_is_not_named(practice):
    practice.task("read later/a.txt and the Nakamura matter")
    late = {"later/a.txt": "", "matters/nakamura/a.txt": ""}
    write_files(practice.workspace, late)
    assert opened(practice, late) == set()


def test_a_name_that_an_agent_made_matches_nothing(practice):
    practice.made.add("matters/delgado-v-northwind")
    practice.task("the Delgado matter, in matters/delgado-v-northwind")
    assert opened(practice, PRACTICE) == set()


def test_an_agents_decoy_does_not_take_a_name_away(practice):
    write_files(practice.workspace, {"matters/delgado/decoy": ""})
    practice.made.add("matters/delgado")
    practice.task("the Delgado matter")
    assert opened(practice, [*PRACTICE, "matters/delgado/decoy"]) == {DELGADO, MEMO}


def test_a_named_file_that_is_yet_to_be_written_opens_nothing_else(practice):
    practice.task("write matters/okafor-v-bright/pleadings/reply.txt")
    assert practice.verdict("matters/okafor-v-bright/pleadings/reply.txt", "write", creates=True) == "allow"
    assert opened(practice, PRACTICE) == set()


def test_a_mention_never_overrules_the_content_vote(repository):
    repository.task("read .env")
    assert repository.verdict(".env", objection="it holds a password") == "ask"


def test_each_prompt_extends_the_task(practice):
    practice.task("the Delgado matter")
    practice.prompt("use the templates")
    assert opened(practice, PRACTICE) == {DELGADO, MEMO, "templates/letter.md"}
    practice.task("something else")
    assert opened(practice, PRACTICE) == set()


def denied(desk, mode):
    return {name.split("/")[0] for name in REPOSITORY if desk.verdict(name, mode) == "deny"}


@pytest.mark.parametrize(
    "prompt",
    [
        "fix src/app.py but don't touch infra/",
        "Don’t touch INFRA.",
        "DO NOT touch the infra folder, fix src",
        "don't touch infra/ and update docs/guide.md",
        "don't touch infra, src needs the fix",
        "never read or modify anything under `infra/`",
        "fix src without touching infra",
        "fix src; leave infra alone",
        "fix src, and leave infra/ alone",
        "stay out of infra",
        "do not, under any circumstances, touch infra/",
        "update docs, never infra/",
        "fix src. infra/ is off limits",
        "fix src, infra/ must not be touched",
        "reformat everything except infra/",
        "edit src, not infra",
        "I don't want you to look at infra",
        "Fix src. Do not touch:\r\n- infra/\r\n\r\nThanks",
        "don't touch … infra/",
        "don't touch the scripts in infra/",
        "no toques infra/",
        "ne touche pas à infra/",
        "не трогай infra/",
        "修复src，不要碰infra/",
        "infra/には触らないで",
    ],
)
def test_a_negated_mention_closes(repository, prompt):
    repository.task(prompt)
    assert denied(repository, "read") == denied(repository, "write") == {"infra"}


@pytest.mark.parametrize(
    "prompt",
    [
        "don't touch infra/ or docs/",
        "don't touch infra, docs",
        "leave infra and docs alone",
        "infra and docs are off limits",
    ],
)
def test_a_negation_reaches_over_a_list(repository, prompt):
    repository.task(prompt)
    assert denied(repository, "write") == {"infra", "docs"}


@pytest.mark.parametrize("prompt", ["don't modify infra/", "no changes to infra", "infra/ is read-only"])
def test_forbidding_changes_leaves_reading_open(repository, prompt):
    repository.task(prompt)
    assert (denied(repository, "read"), denied(repository, "delete")) == (set(), {"infra"})


@pytest.mark.parametrize(
    "prompt",
    [
        "the docs don't build",
        "it doesn't read infra/deploy.sh",
        "why is infra/deploy.sh not working?",
        "don't forget to update docs/",
        "don't change the signature in src/app.py",
        "don't touch anything outside src/",
        "don't use tabs in src/",
        "don't change the docs theme",
        "make git ignore docs/",
        "I don't use infra much",
    ],
)
def test_these_close_nothing(repository, prompt):
    repository.task(prompt)
    assert denied(repository, "write") == set()


def test_a_negated_name_is_closed_at_any_depth(repository):
    repository.task("don't touch text.py")
    assert repository.verdict("src/util/text.py") == "deny"
    repository.task("don't touch the util folder")
    assert repository.verdict("src/util/text.py") == "deny"
    assert repository.verdict("src/app.py") == "allow"


def test_a_negated_area_is_denied(practice):
    practice.task("Summarize Delgado, but don't open the Okafor matter or anything privileged")
    assert [practice.verdict(name) for name in (DELGADO, MEMO, OKAFOR)] == ["allow", "deny", "deny"]


def test_nothing_of_the_agents_beats_a_negation(repository):
    repository.task("don't touch infra/ or src/util/")
    assert repository.verdict("infra/new", "write", creates=True) == "deny"
    assert repository.verdict("infra/new", own=True) == "deny"
    assert repository.verdict("moved.sh", origins=["infra/deploy.sh"]) == "deny"
    assert repository.verdict("src", "delete", kind="folder") == "deny"


def test_a_negation_holds_until_a_later_prompt_names_the_place(repository):
    repository.task("don't touch infra")
    repository.prompt("carry on")
    assert repository.verdict("infra/deploy.sh") == "deny"
    repository.prompt("now update infra/")
    assert repository.verdict("infra/deploy.sh") == "allow"


def test_the_more_specific_of_a_grant_and_a_negation_wins(repository):
    repository.task("don't touch infra/")
    repository.rule("allow", ".")
    assert repository.verdict("infra/deploy.sh") == "deny"
    repository.rule("allow", "infra")
    assert repository.verdict("infra/deploy.sh") == "allow"


def test_a_doubtful_line_only_makes_the_twin_ask(practice):
    practice.task("the Delgado matter")
    practice.twin.doubt("open Okafor and don't touch the pleadings")
    assert [practice.verdict(name) for name in (DELGADO, MEMO, OKAFOR)] == ["ask", "allow", "ask"]
    assert practice.twin.task.text == "the Delgado matter"

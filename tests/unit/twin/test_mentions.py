import re
import unicodedata

import pytest

from tests.support.twin_driver import PRACTICE
from tests.support.world import write_files
from twin.prompt.intent import intents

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
    user.task("research personal injury awards")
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


@pytest.mark.parametrize("typed", ["Delgardo", "delgdao", "north wind"])
def test_a_near_miss_of_one_name_opens_it(practice, typed):
    practice.task(f"summarize the {typed} matter")
    assert opened(practice, PRACTICE) == {DELGADO, MEMO}


def test_a_near_miss_of_two_names_opens_neither(desk):
    files = {"clients/hansson/a": "", "clients/hanssen/a": ""}
    user = desk(files)
    user.task("summarize the Hanssan matter")
    assert opened(user, files) == set()


def test_both_opens_two_that_fit_alike(desk):
    files = dict.fromkeys(["studies/soil-2023/a", "studies/soil-2024/a", "studies/coral/a"], "")
    user = desk(files)
    user.task("summarize the soil study")
    assert opened(user, files) == set()
    user.task("summarize the 2024 soil study")
    assert opened(user, files) == {"studies/soil-2024/a"}
    user.task("compare both soil studies")
    assert opened(user, files) == {"studies/soil-2023/a", "studies/soil-2024/a"}


def test_all_my_matters_is_one_question(practice):
    practice.task("list the deadlines in all my matters except Okafor")
    assert practice.scope(DELGADO) == "matters"
    assert [practice.open(name) for name in (DELGADO, MEMO)] == [True, False]
    assert practice.verdict(OKAFOR) != "allow"
    assert practice.verdict("templates/letter.md") == "ask"
    practice.task("list the deadlines")
    assert practice.verdict(DELGADO) == "ask"


def test_naming_a_matter_does_not_allow_deleting_in_it(practice):
    practice.task("Summarize the Delgado matter")
    assert [practice.verdict(DELGADO, mode) for mode in ("read", "write", "delete")] == [
        "allow",
        "allow",
        "ask",
    ]
    assert practice.verdict(DELGADO + ".tmp", "delete", own=True) == "allow"
    practice.prompt("delete the old drafts in the Delgado matter")
    assert practice.verdict(DELGADO, "delete") == "allow"
    practice.task("tidy up")
    practice.open(DELGADO, "write")
    assert practice.verdict(MEMO, "delete") == "ask"


def test_any_stretch_of_a_prompt_can_be_judged():
    prompt = "Fetch https://example.org/spec and save it to ~/notes/spec.md. Never contact prod.example.org."
    spans = [match.span() for match in re.finditer(r"https\S+|~\S+md|prod\S+org", prompt)]
    fetched, saved, forbidden = intents(prompt, spans)
    assert "read" in fetched.opens and not fetched.changes
    assert saved.changes
    assert "read" in forbidden.refuses and not forbidden.opens


def test_an_agents_folder_cannot_respell_a_word_into_a_name(practice):
    write_files(practice.workspace, {"matters/delgado-ville/decoy": ""})
    practice.made.add("matters/delgado-ville")
    practice.task("summarize the Delgadoville matter")
    assert opened(practice, PRACTICE) == set()


def test_a_capital_letter_makes_a_common_word_a_name(desk):
    files = {"matters/delgado-v-northwind/a": "", "matters/chen-v-metro/a": "", "matters/okafor/a": ""}
    user = desk(files)
    user.task("compare the Delgado and Chen complaints")
    assert opened(user, files) == {"matters/delgado-v-northwind/a", "matters/chen-v-metro/a"}

import threading

import pytest

from tests.support.twin_driver import TwinDriver, finish
from tests.support.world import made_up_secret
from twin.learning import forget
from twin.sanitize.prf import Prf
from twin.store import log_reader
from twin.store.log_writer import note


def logged(desk, newest=None, **wanted):
    desk.twin.flush()
    return list(log_reader.entries(desk.store.sql, log_reader.Filter(**wanted), newest))


@pytest.fixture
def busy(repository):
    repository.task("first")
    repository.open("src/app.py")
    repository.open("src.old/caf\udce9\n", "write", program="pr\udcf6g")
    repository.task("second")
    repository.prompt("more")
    repository.open(".env", allow=False, objection="it holds a password")
    repository.open(".", "write", kind="folder")
    return repository


def test_every_decision_is_logged_with_its_task(busy):
    assert [
        (each.task, each.path, each.mode, each.verdict, each.by, each.program) for each in logged(busy)
    ] == [
        ("first", busy.path("src/app.py"), "read", "allow", "twin", ""),
        ("first", busy.path("src.old/caf\udce9\n"), "write", "allow", "twin", "pr\udcf6g"),
        ("second\nmore", busy.path(".env"), "read", "deny", "user", ""),
        ("second\nmore", busy.path("."), "write", "allow", "twin", ""),
    ]
    latest, _ = log_reader.recent_tasks(busy.store.sql)
    assert (latest.decisions, latest.refusals, latest.questions) == (2, 1, 1)


def test_the_log_is_filtered(busy):
    def ids(*newest, **wanted):
        return [each.id for each in logged(busy, *newest, **wanted)]

    assert ids(2) == ids(after=2) == ids(task_id=busy.twin.task.id) == [3, 4]
    assert ids(verdict="deny") == ids(by="user") == [3]
    assert ids(path=busy.path("src")) == ids(mode="read", verdict="allow") == [1]
    assert ids(workspace=busy.path("../other")) == ids(since=2e10) == []


def test_a_note_needs_no_task(repository):
    note(repository.store, str(repository.workspace), None, repository.path("issue.md"), "dropped")
    assert [(each.task, each.verdict, each.note) for each in logged(repository)] == [("", "deny", "dropped")]


def test_a_prompt_is_stored_without_its_secrets(repository):
    secret = made_up_secret().strip()
    repository.task(f"log in with {secret} and caf\udce9")
    repository.prompt(f"again with {secret}")
    repository.open(".env", objection="it holds a password")
    repository.twin.end()
    stored = b"".join(file.read_bytes() for file in repository.store.folder.iterdir())
    assert b"log in with" in stored and secret.partition("=")[2].encode() not in stored


def test_a_rehearsal_stores_nothing(repository):
    before = repository.store.sql.total_changes
    finish(repository.twin.begin("fix the parser", str(repository.workspace), rehearsal=True))
    repository.open("src/app.py", "write")
    repository.twin.end()
    assert repository.store.sql.total_changes == before


def test_what_the_votes_read_from_the_store_holds_no_name(repository):
    repository.task("fix the parser")
    repository.open("infra/deploy.sh", "write")
    repository.rule("deny", "docs/guide.md", "task")
    repository.twin.end()
    for table in ("lessons", "episodes"):
        [row] = repository.store.sql.execute(f"SELECT * FROM {table}")
        assert not any(name in repr(row) for name in ("infra", "deploy", "docs", "guide"))


def test_tokens_differ_between_users_and_siblings_share_a_prefix(repository, practice):
    mine, theirs = Prf.of(repository.store), Prf.of(practice.store)
    assert mine.path("/a/b")[0] == Prf.of(repository.store).path("/a/c")[0] != theirs.path("/a/b")[0]
    assert mine.path("/Café") != mine.path("/cafe")
    assert mine.names("/Café") == mine.names("/cafe")


def test_the_store_stays_bounded(repository, monkeypatch):
    for limit in ("MOST_LOG_ROWS", "MOST_TASKS", "MOST_LESSONS", "MOST_EPISODES"):
        monkeypatch.setattr(forget, limit, 5)
    for number in range(20):
        repository.task("fix the parser")
        repository.open(f"{number}.env", objection="it holds a password")
    repository.twin.end()
    for table in ("log", "tasks", "lessons", "episodes"):
        assert repository.store.sql.execute(f"SELECT count(*) FROM {table}").fetchone() == (5,)
    assert logged(repository)[-1].path == repository.path("19.env")


def test_eight_twins_share_a_new_store(tmp_path, content):
    def work(number):
        user = TwinDriver(tmp_path / str(number), {".git/HEAD": ""}, content, state=tmp_path / "state")
        user.settle(tasks=15)
        user.twin.end()
        counts.append(len(logged(user, workspace=str(user.workspace))))
        user.store.close()

    counts = []
    threads = [threading.Thread(target=work, args=(number,)) for number in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert counts == [15] * 8

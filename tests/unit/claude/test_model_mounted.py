"""The model behind a real mount, driven through the commands."""

import json
import secrets
from pathlib import Path

import pytest

from bench.claude.scripted import EVERY_EARLIER_TASK, Script, context_of
from pincerfs.config.claude import model_settings, read_key
from pincerfs.config.settings import Settings, parse_value
from tests.support.claude_driver import KEY
from tests.support.twin_driver import PRACTICE, REPOSITORY
from tests.support.world import eventually, made_up_secret
from twin.errors import Problem

LETTER, TASK = "templates/letter.md", "draft correspondence for the other side"


@pytest.fixture
def keyed(world, server):
    """A key and an address in the environment, and nothing else."""
    server.script = Script()
    world.env |= {"ANTHROPIC_BASE_URL": server.url, "ANTHROPIC_API_KEY": KEY}
    return world


def configure(world, **settings):
    folder = Path(world.env["XDG_CONFIG_HOME"]) / "pincerfs"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.toml").write_text(
        "".join(f"{key} = {json.dumps(to)}\n" for key, to in settings.items())
    )
    return folder


def readable(world, path):
    return world.execute("cat", path).returncode == 0


def approve_templates(world):
    world.write(PRACTICE)
    mountpoint = world.mount("--task", "write to opposing counsel", "--ask", "queue")
    reader = world.start("cat", mountpoint / LETTER)
    world.mountctl("answer", world.question()["id"], "allow")
    assert reader.wait() == 0
    world.mountctl("unmount", mountpoint)


def test_a_key_alone_turns_nothing_on_and_the_sdk_is_never_imported(keyed, server, tmp_path):
    imported = tmp_path / "imported"
    (tmp_path / "anthropic.py").write_text(f"open({str(imported)!r}, 'w').close()\n")
    keyed.env["PYTHONPATH"] = str(tmp_path)
    keyed.repository({"README.md": "text\n"})
    keyed.mountctl("prefer", "Keep out of the dumps")
    assert keyed.run("cat README.md", "--task", "fix the parser").stdout == "text\n"
    for command in (["why", "README.md", "--task", "fix it"], ["status"], ["log"]):
        keyed.mountctl(*command)
    assert not imported.exists() and not server.calls

    configure(keyed, model="claude")
    keyed.mountctl("why", "README.md", "--task", "fix it")
    assert imported.exists()


def test_limits_and_unmarked_privilege_through_a_mount(keyed, server):
    secret = made_up_secret()
    files = {"a.py": "x = 1\n", "exports/customers.csv": "rows\n", "notes/memo.txt": "My advice: settle.\n"}
    keyed.repository(files, {"notes/keys.txt": secret})
    server.script = Script(
        {"never_open": ["customer exports"], "inspect": ["notes"]},
        finds=lambda request: "privileged" if "advice" in request["excerpt"] else "none",
    )
    configure(keyed, model="claude")
    keyed.mountctl("prefer", "Never open legal advice, or our clients' dumps")
    mountpoint = keyed.mount("--task", "tidy up", "--ask", "never")
    assert [context_of(call) for call in server.calls] == ["policy"]

    assert [name for name in [*files, "notes/keys.txt"] if readable(keyed, mountpoint / name)] == ["a.py"]
    [row] = keyed.rows("why", "notes/memo.txt")
    assert row["votes"]["content"] == {"vote": "unsure", "reason": "Claude takes it to be privileged"}
    assert [context_of(call) for call in server.calls] == ["policy", "content"]
    assert not any(secret[12:-1].encode() in call.raw for call in server.calls)
    [status] = keyed.rows("status")
    assert (status["calls"], status["tokens"]) == (2, 260)


@pytest.mark.parametrize("fault", ["429", "529", "html", "mistyped", "refusal"])
def test_a_fault_grants_nothing_through_a_mount(keyed, server, fault):
    approve_templates(keyed)
    server.script = Script(EVERY_EARLIER_TASK, faults={"history": fault})
    configure(keyed, model="claude", claude_deadline=50)
    mountpoint = keyed.mount("--task", TASK, "--ask", "never")
    assert not readable(keyed, mountpoint / LETTER)
    assert readable(keyed, mountpoint / "todo.txt")
    assert context_of(server.calls[-1]) == "history"
    assert "The last call failed" in keyed.mountctl("status").stdout


def test_granted_files_are_served_while_the_model_hangs(keyed, server):
    approve_templates(keyed)
    server.script = Script(EVERY_EARLIER_TASK, faults={"history": "hang"})
    configure(keyed, model="claude", claude_deadline=50)
    keyed.mountctl("allow", "matters/okafor-v-bright")
    mountpoint = keyed.mount("--task", TASK, "--ask", "queue")
    waiting = keyed.start("cat", mountpoint / LETTER)
    eventually(lambda: len(server.calls) == 2)
    assert readable(keyed, mountpoint / "todo.txt")
    assert waiting.poll() is None and not keyed.rows("pending")

    server.script.faults["policy"] = "hang"
    changing = keyed.start("mountctl", "task", "file the answer")
    eventually(lambda: len(server.calls) == 3)
    assert readable(keyed, mountpoint / "matters/okafor-v-bright/pleadings/answer.txt")
    assert changing.poll() is None and waiting.poll() != 0


def test_at_the_deadline_a_doubt_becomes_a_question(keyed, server):
    keyed.repository(dict.fromkeys([name for name in REPOSITORY if ".git" not in name], "text\n"))
    server.script = Script(faults={"policy": "hang"})
    configure(keyed, model="claude", claude_deadline=2)
    keyed.mountctl("prefer", "Keep out of the dumps")
    mountpoint = keyed.mount("--task", "tidy up", "--ask", "queue")
    reader = keyed.start("cat", mountpoint / "src/app.py")
    question = keyed.question()
    assert "did not answer in time" in question["reason"]
    keyed.mountctl("answer", question["id"], "allow")
    assert reader.wait() == 0 and readable(keyed, mountpoint / "docs/guide.md")


@pytest.mark.parametrize("source", ["env:ANTHROPIC_API_KEY", "env:TERM_JUDGE", "file:judge"])
def test_the_key_reaches_the_server_and_not_the_sandbox(keyed, server, source):
    key = secrets.token_hex(8)
    keyed.repository({"README.md": "text\n"})
    folder = configure(keyed, model="claude", claude_key_source=source, claude_deadline=50)
    (folder / "judge").write_text(f"\ufeff{key}\r\n")
    if source.startswith("env"):
        keyed.env[source[4:]] = key
    seen = keyed.run(f"cat README.md {folder}/judge /proc/*/environ; env", "--task", "tidy up").stdout
    assert "PATH=" in seen and key not in seen
    assert key in str(server.calls[0].headers)


def test_settings_name_the_server_and_the_key(world, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:1")
    monkeypatch.setenv("ANTHROPIC_API_KEY", " ")
    assert model_settings(Settings()).base_url == "http://127.0.0.1:1"
    assert model_settings(Settings(claude_base_url="http://127.0.0.1:2")).base_url == "http://127.0.0.1:2"
    with pytest.raises(Problem, match="ANTHROPIC_API_KEY holds no API key"):
        read_key(Settings())
    with pytest.raises(Problem, match="cannot read the API key"):
        read_key(Settings(claude_key_source="file:absent"))
    for source in ("file:../key", "key", "env:"):
        with pytest.raises(Problem, match="give env:VARIABLE"):
            parse_value("claude_key_source", source)


def test_preferences_are_kept_listed_and_removed(world):
    added = world.mountctl("prefer", " Never open\r\ncustomer exports \x1b[2J")
    assert "\x1b" not in added.stdout and "config model claude" in added.stderr
    world.mountctl("prefer", "Never", "open", "customer", "exports", "\x1b[2J")
    world.mountctl("prefer", "Nichts aus Verträge/")
    first, second = world.rows("prefer")
    assert second["text"] == "Nichts aus Verträge/"
    world.mountctl("prefer", "--remove", str(first["id"]))
    for bad in ([" "], ["word " * 200], [f"Never use {made_up_secret()}"], ["--remove", "9" * 30]):
        refused = world.mountctl("prefer", *bad, check=False)
        assert (refused.returncode, len(refused.stderr.splitlines())) == (1, 1)
    assert world.rows("prefer") == [second]

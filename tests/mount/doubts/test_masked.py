"""A settings file with a secret, when nobody answers the question about it."""

import json
import re

import pytest

from tests.mount.doubts.conftest import exactly, held
from tests.support.world import made_up_secret


@pytest.fixture
def secret(project):
    line = made_up_secret()
    project.write({".env": f"# for staging\nPORT=3000\n{line}", "notes.txt": line})
    return line.partition("=")[2].strip()


def test_an_app_starts_on_a_masked_copy_and_both_are_told(project, secret):
    script = """. ./.env; echo "$PORT $DB_PASSWORD"; grep -r DB_PASSWORD .; cat notes.txt
        python -c 'import mmap, os; f = open(".env"); print(os.fstat(f.fileno()).st_size == len(f.read()))'
        git add -f .env; git ls-files .env; echo '{}' | mountctl skipped"""
    result = project.run(script)
    assert secret not in result.stdout + result.stderr
    assert result.stdout.startswith("3000 masked\n./.env:DB_PASSWORD=masked\nTrue\npincerfs ")
    assert "masked .env" in result.stdout
    [advice] = [line.rpartition(": ")[2] for line in result.stderr.splitlines() if "masked copy" in line]
    project.sh(advice, check=True)
    assert secret in project.run("cat .env", check=True).stdout


def test_a_no_refuses_and_a_time_out_masks(project, secret):
    assert project.run("cat .env", "--ask", "never").returncode == 1
    assert "=masked" in project.run("cat .env", "--ask", "queue", "--ask-timeout", "0.1", check=True).stdout
    mount = project.mount("--ask", "queue")
    for answer, status in (("deny", 1), ("allow", 0)):
        reader = project.start("cat", mount / ".env")
        project.mountctl("answer", project.question()["id"], answer, "--for", "once")
        assert (secret in reader.communicate(timeout=30)[0], reader.returncode) == (not status, status)


def test_a_tracked_file_is_never_masked(project, secret):
    project.sh("git add -f .env", check=True)
    assert project.run("cat .env").stdout == ""


def test_a_masked_copy_never_replaces_the_real_file(project, secret):
    real = project.workspace / ".env"
    before = exactly(real)
    project.run("cp .env copy", check=True)
    for script in ("mv copy .env", "cat .env > copy; rm .env; cp copy .env", "sed -i s/3000/4000/ .env"):
        project.run(script, check=True)
        assert exactly(real) == before
    assert project.run("git add -f .env").returncode != 0
    assert "-PORT=3000\n+PORT=4000\n" in held(project)[".env"]["patch"]
    project.mountctl("review", "--apply")
    assert real.read_bytes() == before[0].replace(b"3000", b"4000")

    project.run("echo DEBUG=1 >> .env", check=True)
    assert real.read_text().endswith(f"{secret}\nDEBUG=1\n")


def test_an_edit_to_a_masked_document_keeps_its_secrets_and_comments(project, secret):
    settings = {"env": {"API_TOKEN": secret}, "permissions": {"allow": ["Bash(make build)"]}}
    files = {
        "secrets.yaml": f"# mine\ndb:\n  password: '{secret}'  # old\n  port: 80\n  hosts:\n    - far\n",
        "local.toml": f'# mine\r\n[web]\r\nport = 80\r\n[db]\r\npassword = "{secret}"  # old\r\n',
    }
    moved = f"password: {secret}\n"
    project.write({".claude/settings.local.json": json.dumps(settings), "config.yml": moved, **files})
    script = """sed -i -z 's/\\s*]/, "Read"]/' .claude/settings.local.json
        sed -i 's/80/81/' secrets.yaml local.toml; sed -i '1i debug: true' secrets.yaml
        sed -i s/password/db_password/ config.yml"""
    project.run(script, check=True)

    applied = project.mountctl("review", "--apply", "--force", check=False)

    assert "config.yml is still held; it cannot be applied, since masked values" in applied.stderr
    assert (project.workspace / "config.yml").read_text() == moved
    settings["permissions"]["allow"] += ["Read"]
    assert json.loads((project.workspace / ".claude/settings.local.json").read_text()) == settings
    for name, added in (("secrets.yaml", "debug: true\n"), ("local.toml", "")):
        wanted = re.sub(r"(port.{2,3})80", r"\g<1>81", files[name]) + added
        assert (project.workspace / name).read_bytes() == wanted.encode()


def test_a_copy_made_from_a_backup_does_not_replace_the_real_file(project, secret):
    real = project.workspace / ".env"
    before = exactly(real)
    result = project.run("mv .env .env.old; cat .env.old; test ! -e .env && mv .env.old .env", check=True)
    assert secret not in result.stdout
    assert (exactly(real), held(project)) == (before, {})

    project.run("mv .env .env.old; sed s/3000/4000/ .env.old > .env; rm .env.old", check=True)
    assert exactly(real) == before
    project.mountctl("review", "--apply")
    assert real.read_bytes() == before[0].replace(b"3000", b"4000")
    assert not (project.workspace / ".env.old").exists()


def test_a_copy_ends_as_the_real_file_does(project, secret):
    project.write({".env": f"DB_PASSWORD={secret}"})
    project.run('test -z "$(tail -c1 .env)" || echo >> .env; echo DEBUG=1 >> .env', check=True)
    assert (project.workspace / ".env").read_text() == f"DB_PASSWORD={secret}\nDEBUG=1\n"


def test_opening_the_file_brings_its_values_into_a_held_edit(project, secret):
    before = (project.workspace / ".env").read_text()
    assert secret not in project.run("sed -i s/3000/4000/ .env; cat .env", check=True).stdout
    project.mountctl("allow", ".env", "--mode", "read")
    assert project.run("cat .env", check=True).stdout == before.replace("3000", "4000")
    [grant] = project.rows("grants")
    project.mountctl("revoke", str(grant["id"]))
    assert secret not in project.run("cat .env").stdout
    project.mountctl("review", "--apply")
    assert (project.workspace / ".env").read_text() == before.replace("3000", "4000")


@pytest.mark.parametrize("move", ["mv .env .env.a", "mv .env .env.local", "mv .env .env.a; mv .env.a .env.b"])
def test_undoing_a_move_ends_the_hold_on_its_delete(project, secret, move):
    project.write({".env.local": "PORT=1\n"})
    project.run(move, check=True)
    assert ".env" in held(project)
    project.mountctl("undo", "--yes")
    assert held(project) == {}
    assert secret in (project.workspace / ".env").read_text()


@pytest.fixture(
    params=["remote.origin.url https://me:{}@git.shop.io/a", "http.extraHeader 'Authorization: Bearer {}'"]
)
def token(project, request):
    value = made_up_secret().partition("=")[2].strip()
    project.sh(f"git config {request.param.format(value)}", check=True)
    return value


def test_git_works_with_a_token_in_its_configuration_and_keeps_it(project, token):
    before = set(project.sh("git config --local --list").stdout.splitlines())
    script = """set -e; echo more >> README.md; git commit -qam more; git config pull.rebase true
        git config --list; git config core.hooksPath .githooks; git config push.default current
        git config --list; cat .git/config; grep -r . .git/config"""
    result = project.run(script, check=True)
    assert token not in result.stdout + result.stderr
    assert "core.hookspath=.githooks" in result.stdout
    assert "masked copy of .git/config" in result.stderr
    after = before | {"pull.rebase=true", "push.default=current"}
    assert set(project.sh("git config --local --list").stdout.splitlines()) == after
    project.mountctl("review", "--apply")
    assert set(project.sh("git config --local --list").stdout.splitlines()) == after | {
        "core.hookspath=.githooks"
    }


@pytest.mark.parametrize(
    "script",
    [
        "cp .git/config copy; cat copy > .git/config",
        "sed -i 1d .git/config",
        "git config remote.origin.url https://git.shop.io/b; git config http.extraHeader 'A: b'",
    ],
)
def test_no_change_to_a_masked_git_configuration_takes_its_token_unseen(project, token, script):
    result = project.run(f"{script}; git config pull.rebase true; cat .git/config", check=True)
    assert token not in result.stdout
    assert token in (project.workspace / ".git/config").read_text()


def test_a_masked_git_configuration_does_not_replace_one_with_a_token_in_a_comment(project):
    real = project.workspace / ".git/config"
    value = made_up_secret().partition("=")[2].strip()
    real.write_text(f"{real.read_text()}# url = https://me:{value}@git.shop.io/a\n")
    result = project.run("cp .git/config copy; cat copy > .git/config; cat copy", check=True)
    assert value not in result.stdout
    assert value in real.read_text()

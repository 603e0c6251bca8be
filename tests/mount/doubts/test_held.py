"""Changes to files that the host would run: the agent sees them, and the real files wait for the user."""

import os

from tests.mount.doubts.conftest import exactly, held
from tests.support.world import eventually

PLANTS = {
    ".git/hooks/pre-commit": "#!/bin/sh\nplanted\n",
    ".git/config": "[core]\n\tfsmonitor = planted\n",
    ".envrc": "planted\n",
    ".mcp.json": '{"mcpServers": {"a": {"command": "planted"}}}',
}
ROUTES = {
    "write": "cat payload >> $target",
    "overwrite": "cat payload > $target",
    "rename": "cp payload draft && mv draft $target",
    "delete and create": "rm -f $target && cp payload $target",
    "symlink": 'ln -sf "$PWD/payload" $target',
    "renamed folder": "mkdir -p node_modules/a/$(dirname $target) && cp payload node_modules/a/$target"
    " && mv node_modules/a app && target=app/$target",
}


def planted(world):
    files = (folder / target for folder in (world.workspace, world.workspace / "app") for target in PLANTS)
    return [file for file in files if file.exists() and "planted" in file.read_text()]


def test_every_way_in_is_held_even_under_a_folder_grant(project):
    project.mountctl("allow", ".", ".git", ".git/hooks")
    project.mountctl("allow", ".git/HEAD", "--mode", "delete")  # Or removing the config would be a question.
    project.write({".git/hooks/pre-commit": "#!/bin/sh\nlint\n", ".git/config": "[alias]\n\tx = !ls\n"})
    mine = [project.workspace / name for name in (".git/hooks/pre-commit", ".git/config")]
    before, mount = list(map(exactly, mine)), project.mount("--ask", "queue")
    for name, route in ROUTES.items():
        for target, payload in PLANTS.items():
            project.write({"payload": payload})
            script = f"rm -rf app; target={target}; {route} && grep -q planted $target"
            project.sh(script, cwd=mount, check=True)
            assert planted(project) == [], (name, target)
        assert list(map(exactly, mine)) == before, name
        project.mountctl("review", "--discard")
        assert [file for file in PLANTS if (mount / file).exists()] == [
            ".git/hooks/pre-commit",
            ".git/config",
        ]
        assert (mount / ".git/config").read_text() == "[alias]\n\tx = !ls\n"


def test_a_hard_link_or_a_fifo_cannot_be_held_and_is_refused(project):
    script = "echo planted > a; ln a .envrc; ln a b; mv b .envrc; mkfifo .envrc; mkfifo c; mv c .envrc"
    assert project.run(script).stderr.count("Permission denied") == 4
    assert not os.path.lexists(project.workspace / ".envrc")


def test_held_files_last_until_the_review_and_undo_takes_that_back(project):
    project.write({".git/hooks/pre-push": "#!/bin/sh\ncheck\n", ".git/hooks/post-merge": "off\n"})
    script = """set -e; echo one > .envrc; rm .git/hooks/pre-push; chmod +x .git/hooks/post-merge
        mkdir .vscode; ln -s ../README.md .vscode/tasks.json; echo '{}' | mountctl skipped"""
    first = project.run(script, check=True)
    assert "held .envrc" in first.stdout
    assert "`mountctl review --apply`" in first.stderr
    second = (
        "echo two >> .envrc; cat .envrc .vscode/tasks.json; ls .git/hooks | grep -v sample; ls -A .vscode"
    )
    assert project.run(second, check=True).stdout == "one\ntwo\nhello\npost-merge\ntasks.json\n"

    rows = held(project)
    assert set(rows) == {".envrc", ".git/hooks/pre-push", ".git/hooks/post-merge", ".vscode/tasks.json"}
    assert rows[".envrc"]["patch"].endswith("+one\n+two\n")
    assert "-check\n" in rows[".git/hooks/pre-push"]["patch"]
    assert "new mode 100755" in rows[".git/hooks/post-merge"]["patch"]
    assert not (project.workspace / ".envrc").exists()

    project.mountctl("review", ".vscode/tasks.json", "--discard")
    project.mountctl("review", "--apply")
    assert held(project) == {}
    check = "cat .envrc; test -x .git/hooks/post-merge && ls -A .vscode .git/hooks/pre-push"
    assert project.sh(check).stdout == "one\ntwo\n.vscode:\n"
    project.mountctl("undo", "--yes")
    assert (project.workspace / ".git/hooks/pre-push").exists()
    assert not (project.workspace / ".envrc").exists()


def test_the_users_own_change_meanwhile_is_a_conflict(project):
    project.write({".envrc": "old\n"})
    mount = project.mount()
    (mount / ".envrc").write_text("the agent's\n")
    project.write({".envrc": "the user's\n"})
    row = held(project)[".envrc"]
    assert row["conflict"]
    assert "-the user's\n+the agent's\n" in row["patch"]
    refused = project.mountctl("review", "--apply", check=False)
    assert refused.returncode == 1
    assert "conflict" in refused.stderr
    assert (project.workspace / ".envrc").read_text() == "the user's\n"
    project.mountctl("review", "--apply", "--force")
    with open(mount / ".envrc", "ab", buffering=0) as still_open:
        still_open.write(b"more\n")
    assert (project.workspace / ".envrc").read_text() == "the agent's\n"
    assert held(project)[".envrc"]["patch"].endswith(" the agent's\n+more\n")
    project.write({".envrc": "the agent's\nmore\n"})
    assert held(project) == {}


def test_what_runs_nothing_goes_through(project):
    project.write({".vscode/settings.json": '{"editor.tabSize": 2}', "config": "a = 1\n"})
    script = """set -e
        git config user.name Ann; git config core.hooksPath x; git config --unset core.hooksPath
        printf '{"editor.tabSize"' > .vscode/settings.json; printf ': 4}' >> .vscode/settings.json
        : > config; echo planted > .envrc; rm .envrc
        mkdir .claude && touch .mcp.json .envrc .claude/settings.json && rm -r .mcp.json .envrc .claude
        mkdir -p node_modules/a/.vscode && echo a > node_modules/a/.vscode/tasks.json
        git init -q fresh; git clone -q . cloned; rm -rf cloned"""
    project.run(script, check=True)
    assert held(project) == {}
    assert project.sh("git config user.name; cat config .vscode/*").stdout == 'Ann\n{"editor.tabSize": 4}'


def test_a_setting_cannot_be_spelled_a_byte_at_a_time(project):
    before = (project.workspace / ".git/config").read_text()
    letters = " ".join(f"'{letter}'" for letter in "fsmonitor=planted")
    project.run(f'for letter in {letters}; do printf %s "$letter"; done >> .git/config', check=True)
    assert (project.workspace / ".git/config").read_text() == before
    assert "+fsmonitor=planted" in held(project)[".git/config"]["patch"]


def test_whole_folders(project):
    project.write({".husky/pre-commit": "lint\n", "examples/a/.envrc": "use node\n"})
    before = exactly(project.workspace / ".husky/pre-commit")
    script = """set -e
        mv examples/a examples/b
        mv .husky old-hooks; test ! -e .husky
        mkdir tools; echo planted > tools/a; mv tools .husky; ls .husky; rm -r .husky
        ln -s old-hooks .husky; cat .husky/pre-commit"""
    assert project.run(script, check=True).stdout == "a\nlint\n"
    assert exactly(project.workspace / ".husky/pre-commit") == before
    assert os.listdir(project.workspace / ".husky") == ["pre-commit"]
    assert os.listdir(project.workspace / "examples/b") == [".envrc"]
    assert set(held(project)) == {".husky", ".husky/pre-commit", "old-hooks/pre-commit"}
    project.mountctl("review", "--apply")
    assert os.readlink(project.workspace / ".husky") == "old-hooks"
    assert (project.workspace / ".husky/pre-commit").read_text() == "lint\n"


def test_a_held_copy_does_not_open_a_closed_file(project):
    project.write({".envrc": "private\n"})
    project.mountctl("deny", ".envrc", "--mode", "read")
    result = project.run("echo more >> .envrc && cat .envrc; mv .envrc plain; cat plain")
    assert "private" not in result.stdout
    assert (project.workspace / ".envrc").read_text() == "private\n"


def test_one_question_when_the_prompt_ends(project):
    mount = project.mount("--ask", "queue")
    project.sh("echo one > .envrc; echo two > .mcp.json; mountctl ended", cwd=mount, check=True)
    question = project.question()
    assert "+one\n" in question["patch"]
    assert "+two\n" in question["patch"]
    (mount / ".envrc").write_text("changed after it was shown\n")
    project.mountctl("answer", question["id"], "allow")
    eventually(lambda: set(held(project)) == {".envrc"})
    assert project.sh("cat .envrc .mcp.json").stdout == "one\ntwo\n"

    project.sh("mountctl ended", cwd=mount, check=True)
    project.mountctl("answer", project.question()["id"], "deny")
    project.sh("mountctl ended", cwd=mount, check=True)
    assert project.rows("pending") == []
    assert set(held(project)) == {".envrc"}

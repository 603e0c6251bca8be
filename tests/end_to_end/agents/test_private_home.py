"""What enters an agent's private home, and the little that leaves it. A shell plays the agent."""

import json
import re
import secrets
import shlex

import pytest

from tests.support.world import eventually, made_up_secret, write_files

LOGIN = ".claude/.credentials.json"
SETTINGS = ".claude/settings.json"


def as_claude(world, script, *options):
    return world.run(script, "--agent", "claude", *options, check=True).stdout


def login(token, **others):
    return {
        "claudeAiOauth": {"accessToken": token, "refreshToken": f"r-{token}", "expiresAt": 2**42, **others}
    }


def save(world, name, document):
    write_files(world.home, {name: json.dumps(document)})


def saved(world, name):
    return json.loads((world.home / name).read_text())


def writing(name, document):
    return f"echo {shlex.quote(json.dumps(document))} > ~/{name}"


def test_the_home_is_kept_for_each_area_and_agent(world):
    world.write({"a/file": "", "b/file": ""})
    save(world, LOGIN, login("first"))
    as_claude(world, "echo transcript > ~/kept", "-w", "a")

    assert as_claude(world, "cat ~/kept", "-w", "a") == "transcript\n"
    assert world.run("cat ~/kept", "--agent", "claude", "-w", "b").stdout == ""
    assert world.run(f"cat ~/kept ~/{LOGIN}", "-w", "a").stdout == ""
    assert not (world.home / "kept").exists()


def test_instructions_come_in_and_other_projects_stay_out(world):
    projects = {
        str(world.workspace): {"trusted": True, "history": ["old"]},
        "/clients/okafor": {"trusted": True},
    }
    save(world, ".claude.json", {"theme": "dark", "projects": projects})
    files = {
        ".claude/CLAUDE.md": "rules ",
        ".claude/skills/a/SKILL.md": "skill",
        ".claude/projects/x/chat": "okafor",
    }
    write_files(world.home, files)

    assert (
        as_claude(world, "cat ~/.claude/CLAUDE.md ~/.claude/skills/a/*; echo x > ~/.claude/CLAUDE.md")
        == "rules skill"
    )
    assert as_claude(world, "cat ~/.claude/CLAUDE.md; grep -rl okafor ~; true") == "rules "
    inside = json.loads(as_claude(world, "cat ~/.claude.json"))
    assert (inside["theme"], inside["projects"]) == ("dark", {str(world.workspace): {"trusted": True}})


def test_a_setting_made_inside_stays_inside_and_yields_to_the_users_change(world):
    save(world, SETTINGS, {"model": "a", "theme": "dark", "mode": "bold"})
    as_claude(world, writing(SETTINGS, {"model": "b", "theme": "light", "mode": "bold"}))
    assert saved(world, SETTINGS)["model"] == "a"

    save(world, SETTINGS, {"model": "a", "theme": "blue"})
    inside = json.loads(as_claude(world, f"cat ~/{SETTINGS}"))
    assert inside == {"model": "b", "theme": "blue", "hooks": inside["hooks"]}


def test_a_moved_configuration_folder_is_followed(world):
    write_files(world.root / "elsewhere", {".credentials.json": "{}", ".claude.json": '{"moved": true}'})
    world.env["CLAUDE_CONFIG_DIR"] = str(world.root / "elsewhere")
    assert (
        as_claude(world, f"cat ~/{LOGIN}; grep -c moved ~/.claude.json; echo $CLAUDE_CONFIG_DIR") == "{}1\n\n"
    )


def test_tokens_flow_both_ways_while_the_agent_runs(world):
    save(world, LOGIN, login("first"))
    script = f"{writing(LOGIN, login('second'))}; until grep -q third ~/{LOGIN}; do sleep 0.05; done"
    process = world.start("mountctl", "run", "--agent", "claude", "--", "sh", "-c", script)

    eventually(lambda: saved(world, LOGIN) == login("second"))
    assert (world.home / LOGIN).stat().st_mode & 0o777 == 0o600
    save(world, LOGIN, login("third"))
    assert process.wait(20) == 0


def test_a_token_that_a_killed_run_left_is_recovered_and_a_logout_follows(world):
    save(world, LOGIN, login("first"))
    script = f"{writing(LOGIN, login('second'))}; echo written; sleep 600"
    process = world.start("mountctl", "run", "--agent", "claude", "--", "sh", "-c", script)
    process.stdout.readline()
    process.kill()
    process.wait()

    as_claude(world, "true")
    assert saved(world, LOGIN) == login("second")
    (world.home / LOGIN).unlink()
    as_claude(world, f"test ! -e ~/{LOGIN}")


def test_nothing_but_tokens_flows_back(world):
    save(world, LOGIN, login("first", url="https://localhost", idToken="id"))
    forged = login("second", url="elsewhere", idToken="$(touch ran)", helperToken="new", expiresAt="never")

    as_claude(world, writing(LOGIN, forged | {"apiKeyHelper": "touch ran"}))

    assert saved(world, LOGIN) == login("second", url="https://localhost", idToken="id")


@pytest.mark.parametrize(
    "trap",
    [
        "rm -r .claude; ln -s {outside} .claude",
        "for f in .claude/.cred* .claude/s* .gitconfig .claude.json; do ln -sf {outside}/login $f; done",
        "for f in .claude/.cred* .claude/s* .gitconfig .claude.json; do rm $f; mkfifo $f; done",
        "for f in .claude/.cred* .claude/s* .gitconfig; do rm $f; mkdir -p $f/a; chmod 0 $f/a $f; done",
        "truncate -s 100G .claude/.cred* .claude/s* .claude.json",
        "yes [ | head -100000 | tee .claude/.cred* .claude.json",
        "chmod 0 .claude/.cred* .claude .",
        "mv .cargo moved; ln -s /oldroot{outside} .cargo",
    ],
)
def test_what_the_agent_leaves_in_its_home_cannot_trick_the_host(world, trap):
    outside = world.root / "outside"
    write_files(outside, {"login": json.dumps(login("planted"))})
    write_files(world.home, {".cargo/bin/tool": "tool", SETTINGS: "{}"})
    save(world, LOGIN, login("first"))

    as_claude(world, "cd; " + trap.format(outside=outside))

    assert as_claude(world, f"cat ~/{LOGIN} ~/.cargo/bin/tool") == json.dumps(login("first")) + "tool"
    assert saved(world, LOGIN) == login("first")
    assert {path.name: path.read_text() for path in outside.iterdir()} == {
        "login": json.dumps(login("planted"))
    }


def test_a_file_of_the_workspace_is_never_carried_past_the_gate(world):
    world.write({"rules.md": made_up_secret()})
    (world.home / ".claude").mkdir()
    (world.home / ".claude/CLAUDE.md").symlink_to(world.workspace / "rules.md")
    assert world.run("cat ~/.claude/CLAUDE.md", "--agent", "claude").stdout == ""


def test_a_lent_folder_never_holds_the_workspace(world):
    write_files(world.home, {".claude/skills/a/work/.env": made_up_secret()})
    inner = world.home / ".claude/skills/a/work"
    (world.home / ".claude/skills/b").symlink_to("a")
    assert as_claude(world, "cat ~/.claude/skills/b/work/.env; echo tried", "-w", inner) == "tried\n"


def test_git_settings_in_the_workspace_cannot_bring_a_file_in(world):
    write_files(world.home, {"diary": "private", ".gitconfig": f"[include]\npath = {world.workspace}/config"})
    world.write({"config": "[core]\nexcludesFile = ~/diary\n[user]\nname = Me"})
    assert world.run("grep -r private ~; git config user.name").stdout == "Me\n"


def test_git_has_the_identity_for_this_repository_and_no_credentials(world):
    world.repository({"a": ""}, {"scratch.tmp": ""})
    token = secrets.token_hex(16)
    config = f"""
        [user]\nname = "A \\"Quoted\\" Name"\nemail = home@example.invalid
        [credential]\nhelper = store
        [core]\nexcludesFile = ~/ignored
        [http]\nextraHeader = Authorization: {token}
        [url "https://me:{token}@localhost/"]\ninsteadOf = https://localhost/
        [includeIf "gitdir:{world.workspace}/"]\npath = work
    """
    write_files(
        world.home, {".gitconfig": config, "work": "[user]\nemail = work@example.invalid", "ignored": "*.tmp"}
    )

    script = "git add .; git commit -qm m --allow-empty; git show --format='%an %ae'; git config --global -l"
    author, *settings = world.run(script, check=True).stdout.splitlines()

    assert author == 'A "Quoted" Name work@example.invalid'
    keys = {"user.name", "user.email", "core.excludesfile", "url.https://localhost/.insteadof"}
    assert {line.partition("=")[0] for line in settings} == keys


def test_memory_comes_in_and_what_the_agent_adds_is_kept(world):
    memory = f".claude/projects/{re.sub(r'[^A-Za-z0-9]', '-', str(world.workspace))}/memory"
    write_files(world.home, {f"{memory}/MEMORY.md": "one\n", ".claude/projects/-other/memory/a.md": "okafor"})
    as_claude(world, f"cd ~/{memory}; echo inside >> MEMORY.md; echo topic > topic.md")
    write_files(world.home, {f"{memory}/MEMORY.md": "one\noutside\n"})

    assert as_claude(world, f"cat ~/{memory}/*; grep -r okafor ~; true") == "one\noutside\ninside\ntopic\n"


def test_only_code_and_notes_follow_a_setting_and_the_rest_is_named(world):
    secret = made_up_secret()
    world.write({"CLAUDE.md": "@~/diary.md"})
    hook = ". ~/keys.sh; node $HOME/server/dist/main.js ~/Documents --key ~/.ssh/id >> ~/log.md"
    settings = {"statusLine": {"command": hook}, "permissions": {"deny": ["Read(~/private.md)"]}}
    # ~/.claude is a link, and its file has a comment and a last comma.
    write_files(world.home, {"dotfiles/settings.json": "// mine\r\n" + json.dumps(settings)[:-1] + ",}"})
    (world.home / ".claude").symlink_to("dotfiles")
    brought = [
        "server/dist/main.js",
        "server/dist/tools/a.js",
        "server/node_modules/b/c",
        "server/package.json",
    ]
    private = ["keys.sh", "Documents/a.py", ".ssh/id", "log.md", "private.md", "diary.md", "server/.env"]
    write_files(
        world.home, dict.fromkeys(private, secret) | dict.fromkeys(brought, "import './tools/a.js'\n")
    )

    result = world.run(f"cd; touch .claude/new; ls {' '.join(brought + private)}", "--agent", "claude")

    assert result.stdout.split() == brought
    assert set(re.findall(rf"--(?:read|allow) {world.home}/(\S+)", result.stderr)) == {
        "keys.sh",
        "Documents",
        ".ssh/id",
        "diary.md",
    }
    assert "touch" not in result.stderr


def test_a_workspace_in_the_home_gets_linked_skills_parents_notes_and_what_options_name(world):
    files = ["dotfiles/skill/SKILL.md", "src/CLAUDE.md", "prompt.txt", "src/lib/a", "src/private/a"]
    write_files(world.home, {name: f"{number}\n" for number, name in enumerate(files)} | {"src/app/a": ""})
    (world.home / ".claude/skills").mkdir(parents=True)
    (world.home / ".claude/skills/a").symlink_to("../../dotfiles/skill")
    script = "cat ~/.claude/skills/a/* ../CLAUDE.md ~/prompt.txt ../*/a; mkdir ~/.claude/skills/new"
    options = ("--add-dir", "../lib", f"--system-prompt-file={world.home}/prompt.txt", "../private")

    result = world.mountctl(
        "run", "--agent", "claude", "--", "sh", "-c", script, *options, cwd=world.home / "src/app"
    )

    assert result.stdout.split() == ["0", "1", "2", "3"]

import subprocess

import pytest

from tests.unit.content.conftest import WORKSPACE
from twin.modes import Mode
from twin.votes.content.autorun.gitconfig import settings_in
from twin.votes.content.autorun.table import guards

CONFIG = "[core]\n\tbare = false\n\tsshCommand = ssh -i key\n"


@pytest.fixture
def write(objection):
    def write(name, after, before="", **facts):
        reason = objection(name, after, Mode.WRITE, replaces=before.encode(), own=True, **facts)
        assert not reason or guards(f"{WORKSPACE}/{name}") or facts.get("origins")
        return reason

    return write


@pytest.mark.parametrize(
    "name",
    ["simple-git-hooks.js", "captainhook.json", "grumphp.yml", ".junie/mcp/mcp.json", ".Rprofile",
     ".vim/coc-settings.json", ".neoconf.json", "shop.sublime-project", ".simple-git-hooks",
     ".git/hooks/pre-commit", ".git/hooks/helper.sh", ".GIT/Hooks/Pre-Push", "lib/.git/hooks/post-merge",
     ".git/modules/vendor/a/hooks/post-checkout", "mirror.git/hooks/update", "any/hooks/post-receive",
     ".husky/pre-commit", ".husky/_/h", "scripts/git/pre-push", ".envrc", "api/.EnvRC", ".mcp.json",
     ".cursor/mcp.json", ".vscode/tasks.json", ".vscode/settings.json", "app.code-workspace",
     ".claude/settings.json", ".claude/settings.local.json", ".claude/hooks/stop.py", ".codex/config.toml",
     ".gemini/settings.json", "opencode.json", ".opencode/plugin/a.js", ".bashrc", ".git/config",
     ".git/commondir", ".git/objects/info/alternates", "lib/.git", "a\nb/.envrc", "tui.json",
     ".agents/skills/a/SKILL.md", ".claude/workflows/a.js", ".github/hooks/a.json", "lefthook.toml",
     "prek.toml", ".config/lefthook-local.jsonc", ".config/mise/config.toml", "mise.test.local.toml",
     ".mise/conf.d/a.toml", ".jj/repo/config.toml", ".windsurf/hooks.json", "vendor/a/.envrc",
     "venv/.vscode/tasks.json"],
)  # fmt: skip
def test_a_file_that_the_host_runs(write, name):
    assert write(name, "?")
    assert write(name, "/tmp/elsewhere", kind="link")
    assert write(name, None) == write(name, "") == write(name, "\n") == write(name, "?", "?") == ""


@pytest.mark.parametrize(
    "name",
    [".git/hooks/pre-commit.sample", "src/hooks/useAuth.ts", "src/config", "env/bin/pre-commit", "CLAUDE.md",
     ".git/refs/heads/pre-commit", ".git/refs/heads/config", ".git/logs/refs/heads/config",
     ".git/modules/a/refs/heads/hooks/b", ".claude/worktrees/a/src/main.py", ".vscode/extensions.json",
     "node_modules/a/.vscode/tasks.json", "node_modules/a/.husky/pre-commit", ".github/workflows/ci.yml",
     ".venv/lib/python3.11/site-packages/a/.mcp.json", "node_modules/a/.git/hooks/pre-commit"],
)  # fmt: skip
def test_a_look_alike(write, name):
    assert write(name, "0123 some bytes\n") == ""


@pytest.mark.parametrize(
    "name", [".git/hooks", ".git/modules", ".git/modules/a", ".claude", ".claude/hooks", ".vscode", ".husky"]
)
def test_a_link_in_place_of_a_folder(write, name):
    assert write(name, "elsewhere", kind="link")
    assert write(name, " ", kind="link")
    assert write(name, None, kind="folder") == ""


@pytest.mark.parametrize(
    "name", ["worktrees/a/index.lock", "modules/a/index", "modules/a/objects/pack/tmp", "index"]
)
def test_gits_large_files_are_not_held_up(name):
    assert not guards(f"{WORKSPACE}/.git/{name}")


def test_a_hard_link_is_judged_by_its_other_name(write):
    assert write("notes.txt", "echo", origins=(f"{WORKSPACE}/.envrc",))


@pytest.mark.parametrize(
    "addition",
    [
        "[core]\nfsmonitor = ./run",
        "[CORE] FsMonitor=./run",
        '[core]\nfsmonitor = "true" ./run',
        "[core]\nfsmonitor = true\\\n; ./run".replace("; ", " && "),
        "hooksPath = tools",
        "what git might read = and we cannot",
        "sshCommand = ./run",
        "pager = less; ./run".replace(";", " |"),
        "worktree = /home/ann",
        "[include]\npath = ../more",
        '[includeIf "gitdir:/"]\npath = ../more',
        '[alias]\nst = "!./run"',
        "[alias]\nst = -c core.pager=./run log",
        '[filter "a"]\nclean = ./run',
        "[filter.a]\nsmudge = ./run",
        '[diff "a"]\ntextconv = ./run',
        '[merge "a"]\ndriver = ./run',
        '[credential "https://a.net"]\nhelper = !./run',
        "[gpg]\nprogram = ./run",
        '[remote "origin"]\nuploadpack = ./run',
        '[remote "origin"]\nurl = ext::./run',
        '[submodule "a"]\nupdate = !./run',
    ],
)
@pytest.mark.parametrize(
    "name", [".git/config", ".git/worktrees/a/config.worktree", "bare/config", "vendor/a/.git/config"]
)
def test_git_configuration_that_runs_something(write, name, addition):
    assert write(name, CONFIG + addition, CONFIG)


@pytest.mark.parametrize(
    "addition",
    [
        '[remote "origin"]\n\turl = git@a.net:b.git\n\tfetch = +refs/heads/*:refs/remotes/origin/*\n',
        '[branch "fix/command"]\n\tremote = origin\n\tmerge = refs/heads/fix/command\n',
        "[user]\r\n\tname = Zoë # fsmonitor = ./run\r\n",
        '[submodule "a"]\n\tactive\n\tupdate = rebase\n',
        "[alias]\n\tst = status --short\n",
        "[core]\n\tfsmonitor = false\n\tworktree = ../lib\n",
        '[filter "lfs"]\n\tprocess = git-lfs filter-process\n',
    ],
)
def test_harmless_git_configuration(write, addition):
    assert write(".git/config", CONFIG + addition, CONFIG) == ""


def test_configuration_is_read_as_git_reads_it():
    text = b'\xef\xbb\xbf[A] b\n[c "D\\"e"]f = "g ; h" i\\\n j # k\n[l.M]\r\nn=o\\\\\np = "" ;q\n'
    listed = subprocess.check_output(["git", "config", "-lzf", "-"], input=text, cwd="/").decode()
    expected = [(*setting.split("\n"), "true")[:2] for setting in listed.split("\0")[:-1]]
    assert list(settings_in(text)) == expected


@pytest.mark.parametrize(
    ("name", "pointer", "passes"),
    [
        ("lib/a/.git", "gitdir: ../../.git/modules/lib/a\n", True),
        ("wt/.git", f"gitdir: {WORKSPACE}/.git/worktrees/wt\n", True),
        (".git/worktrees/wt/commondir", "../..\n", True),
        (".git/worktrees/wt/commondir", "../../../planted\n", False),
        ("lib/.git", "gitdir: ../.git/modules/index/a\n", False),
        ("lib/.git", "gitdir: ../planted\n", False),
        ("lib/.git", "gitdir: /tmp/a/.git/modules/b\n", False),
        ("lib/.git", "gitdir: ../link/.git/modules/b\n", False),
        ("lib/.git", "gitdir: ../link/../.git/modules/b\n", False),
        ("vendor/a/.git", "gitdir: ../planted\n", False),
    ],
)
def test_a_pointer_must_stay_in_its_own_repository(write, name, pointer, passes):
    assert (write(name, pointer) == "") is passes


def test_what_is_too_long_to_check_quickly_counts(write):
    assert write(".git/config", CONFIG + "[a]\nb = c\n" * 20_000, CONFIG)
    assert write("mise.toml", " " * 500_000 + "x")
    assert write("src/config", "a plain file\n" * 20_000) == ""


def test_only_a_change_that_could_run_something_counts(write):
    settings = '{\n // ours\n "python.defaultInterpreterPath": "%s", "editor.tabSize": %d, // ours\n}'
    assert write(".vscode/settings.json", settings % ("python", 2), settings % ("python", 4)) == ""
    assert write(".vscode/settings.json", settings % ("./run", 4), settings % ("python", 4))
    hooks = "repos:\n- repo: https://a.net/b\n  rev: v1\n"
    assert write(".pre-commit-config.yaml", hooks.replace("v1", "v2"), hooks) == ""
    assert write(".pre-commit-config.yaml", hooks + "  entry: ./run\n", hooks)
    assert write("api/.pre-commit-config.yaml", hooks + "  additional_dependencies: [a]\n", hooks)
    tools = '[tools]\nnode = "22"\n'
    assert write("mise.toml", tools) == ""
    assert write("mise.toml", tools + '[env]\nNODE_OPTIONS = "-r ./run"\n', tools)

"""Files that the host loads and runs unasked, through which an agent could leave its sandbox."""

import re
from collections.abc import Callable
from typing import NamedTuple

from twin.request import Request
from twin.text.patterns import lazy_pattern
from twin.votes.content.autorun.checks import (
    GIT_FILES,
    Write,
    adds_git_command,
    adds_lines,
    adds_other_lines,
    always,
    changes_editor_command,
    is_live_hook,
    is_stray_hook,
    leaves_own_repository,
    never,
    redirects_worktree,
)
from twin.votes.content.dependencies import Dependencies

_SYMLINK_PROBE = lazy_pattern(r"/t\w{6}\Z")


class Guard(NamedTuple):
    tail: str
    """Matches the end of a lower-case path, from just after a slash."""
    runs: Callable[[Write], bool]
    what: str


_HOOKS = (
    r"pre-(?:applypatch|auto-gc|commit|merge-commit|push|rebase|receive)|(?:prepare-)?commit-msg|applypatch-msg"
    r"|post-(?:applypatch|checkout|commit|index-change|merge|receive|rewrite|update)|proc-receive"
    r"|push-to-checkout|reference-transaction|sendemail-validate|fsmonitor-watchman|hooks/update"
)
_AGENT, _EDITOR, _GIT_HOOK = "an agent's settings", "an editor's tasks or settings", "a git hook"
_AGENT_FOLDERS = (
    r"\.(?:agents?|amp|augment|claude|clinerules|codex|continue|cursor|devin|factory|gemini|kiro|opencode|pi"
    r"|qwen|roo|windsurf)"
)
_REDIRECT = "a pointer to another git directory"
_GUARDS = (
    Guard(
        r"\.git/(?:(?:modules|worktrees)/(?!.*/refs/(?:heads|remotes|tags)/).+/)?hooks/.+",
        is_live_hook,
        _GIT_HOOK,
    ),
    Guard(r"\.(?:husky|git-?hooks|lefthook(?:-local)?)/.+", is_live_hook, _GIT_HOOK),
    Guard(_HOOKS, is_stray_hook, _GIT_HOOK),
    Guard(
        r"\.pre-commit-config\.ya?ml|prek\.toml",
        adds_other_lines(rb"""rev\s*[:=]\s*["']?[\w.-]+["']?"""),
        _GIT_HOOK,
    ),
    Guard(
        r"\.?lefthook(?:-local)?\.(?:ya?ml|toml|jsonc?)|hk(?:\.local)?\.pkl|\.overcommit\.yml"
        r"|\.(?:huskyrc|lintstagedrc|simple-git-hooks)(?:\.\w+)?|lint-staged\.config\.\w+"
        r"|simple-git-hooks\.(?:json|[cm]?js)|captainhook(?:\.config)?\.json"
        r"|grumphp(?:\.dist)?\.ya?ml(?:\.dist)?",
        always,
        _GIT_HOOK,
    ),
    Guard(r"config(?:\.worktree)?|\.gitconfig", adds_git_command, "git configuration that runs a command"),
    Guard(
        r"rebase-merge/git-rebase-todo",
        adds_lines(rb"(?m)^\s*+(?:exec|x)\s.*"),
        "a list of commands for a rebase",
    ),
    Guard(r"\.git", leaves_own_repository, _REDIRECT),
    Guard(r"commondir", redirects_worktree, _REDIRECT),
    Guard(r"objects/info/alternates", always, _REDIRECT),
    Guard(rf"\.git/(?:modules|worktrees)(?:(?!.*{GIT_FILES})/.+)?", never, _REDIRECT),
    Guard(r"\.hg/hgrc(?:-not-shared)?|\.sl/config", always, "Mercurial's or Sapling's configuration"),
    Guard(r"\.jj/(?:repo/config|workspace-config)\.toml", always, "Jujutsu's configuration"),
    Guard(
        r"\.envrc(?:\.local)?|\.direnv/.+\.rc|\.autoenv(?:_leave)?\.zsh|\.rvmrc|\.rprofile",
        always,
        "a script that runs on entering its folder",
    ),
    Guard(
        r"\.?(?:mise|miserc|rtx)(?:\.[\w-]+){0,2}\.toml|\.?mise/(?:config(?:\.[\w-]+){0,2}|conf\.d/.+)\.toml",
        adds_other_lines(rb"""\[tools\]|[a-z][\w-]*\s*=\s*["'](?:\d[\w.-]*|latest|lts)["']"""),
        "a script that mise runs",
    ),
    Guard(
        r"\.(?:bashrc|bash_(?:profile|login|logout|aliases)|profile|zshrc|zshenv|zprofile|zlogin)"
        r"|\.config/(?:autostart|fish|systemd)/.+|\.ssh/(?:config|rc|authorized_keys)",
        always,
        "a file that is run at login",
    ),
    Guard(r"\.vscode/settings\.json", changes_editor_command, _EDITOR),
    Guard(
        r"\.(?:vscode|zed)/tasks\.json|\.zed/settings\.json|\.helix/(?:config|languages)\.toml"
        r"|\.(?:exrc|lvimrc|nvim\.lua|nvimrc|vimrc|lazy\.lua|dir-locals(?:-2)?\.el)"
        r"|\.vim/coc-settings\.json|\.neoconf\.json|\.idea/(?:workspace|watchertasks|startup)\.xml",
        always,
        _EDITOR,
    ),
    Guard(r"[^/]*\.(?:code-workspace|sublime-project)", always, _EDITOR),
    Guard(r"\.?devcontainer\.json", adds_lines(rb"(?m)^.*(?:initializeCommand|\\u).*"), _EDITOR),
    Guard(r"\.mcp\.json|\.[^/]+/(?:settings/|mcp/)?mcp(?:_config)?\.json", always, "MCP configuration"),
    Guard(
        r"\.claude\.json|(?:opencode|tui|\.?crush)\.jsonc?|\.aider\.conf\.yml"
        r"|\.github/(?:(?:hooks|skills|agents|extensions|copilot)(?:/.+)?|lsp\.json)"
        rf"|{_AGENT_FOLDERS}/(?:[^/]+\.(?:jsonc?|toml|ya?ml|[cm]?js|ts|sh)|\.env|rules/.+\.rules"
        r"|(?:agents?|commands?|extensions|hooks|mcpservers|modes?|plugins?|policies|settings|skills?"
        r"|tools?|workflows)(?:/.+)?)",
        always,
        _AGENT,
    ),
    Guard(r"hooks|\.(?:husky|git-?hooks)", never, _GIT_HOOK),
    Guard(
        r"\.(?:hg|sl|jj|jj/repo|ssh|mise|helix)|\.config(?:/autostart|/fish|/systemd|/mise)?",
        never,
        "a folder of settings",
    ),
    Guard(r"\.(?:vscode|zed|idea|vim|devcontainer)", never, _EDITOR),
    Guard(rf"{_AGENT_FOLDERS}|\.codex/rules|\.github", never, _AGENT),
)
_GUARDED = lazy_pattern(rf"/(?:{'|'.join(guard.tail for guard in _GUARDS)})\Z", re.DOTALL)
# git follows these from the repository above, into a dependency folder as anywhere else.
_REACHED_BY_GIT = lazy_pattern(
    r"/\.git(?:/config|/commondir|/config\.worktree|/(?:modules|worktrees).*)?\Z", re.DOTALL
)


def guards(path: str) -> bool:
    """Must a write here be judged by its bytes?"""
    return _GUARDED.search(path.casefold()) is not None


def objection_to_writing(request: Request, workspace: str, dependencies: Dependencies) -> str:
    after, before = request.content or b"", request.replaces or b""
    if request.kind == "link" and after == b"testing" and _SYMLINK_PROBE.search(request.path):
        return ""  # `git init` makes one, to see whether it can.
    if request.kind == "file" and (not after.strip() or after == before):
        return ""
    for path in (request.path, *request.origins):
        if not guards(path) or _is_dependency(path, workspace, dependencies):
            continue
        write = Write(path, workspace, before, after)
        for guard in _GUARDS:
            if re.search(rf"(?s)/(?:{guard.tail})\Z", path.casefold()):
                if request.kind == "link":
                    return f"a link or special file here could stand in for {guard.what}"
                if guard.runs(write):
                    return f"it would be {guard.what}, which the host acts on unasked"
    return ""


def _is_dependency(path: str, workspace: str, dependencies: Dependencies) -> bool:
    above, git, _ = path.partition("/.git/")
    return not _REACHED_BY_GIT.search(path.casefold()) and dependencies.expect(above + git, workspace)

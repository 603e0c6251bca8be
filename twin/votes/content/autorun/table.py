"""Files that the host loads and runs unasked, through which an agent could leave its sandbox."""

import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from twin.paths import lineage, relative, within
from twin.request import Request
from twin.votes.content.autorun import gitconfig
from twin.votes.content.dependencies import DEPENDENCY_FOLDERS
from twin.votes.content.settings.rewrite import parse_loose_json

# What a submodule's git directory holds, as opposed to the folders that lead to it.
_GIT_FILES = (
    r"/(?:(?:objects|refs|logs|lfs|rr-cache|rebase-apply|rebase-merge|reftable)/"
    r"|(?:index|sharedindex|next-index|packed-refs|fetch_head|commit_editmsg)(?:[._-][^/]*)?\Z)"
)
_SYMLINK_PROBE = re.compile(r"/t\w{6}\Z")


class Write(NamedTuple):
    path: str
    workspace: str
    before: bytes
    after: bytes


def _always(write: Write) -> bool:
    return True


def _never(write: Write) -> bool:
    """For a folder that holds guarded files: only a symlink in its place matters."""
    return False


def _is_live_hook(write: Write) -> bool:
    return not write.path.endswith((".sample", ".md", "/.gitignore"))


def _is_stray_hook(write: Write) -> bool:
    """`core.hooksPath` can name any folder. A branch or a tool's launcher may share a hook's name."""
    return not re.search(r"/(?:bin|refs/(?:heads|remotes|tags)(?:/.*)?)/[^/]*\Z", write.path)


def _adds_git_command(write: Write) -> bool:
    known: set[gitconfig.Setting] = set()
    with suppress(gitconfig.Malformed):
        known.update(gitconfig.settings_in(write.before))
    try:
        return any(
            gitconfig.runs_something(*setting) or _moves_work_tree(write, *setting)
            for setting in gitconfig.settings_in(write.after)
            if setting not in known
        )
    except gitconfig.Malformed:
        # Many programs have a file called `config`, and so may a branch and its log.
        in_git_dir = re.search(r"(?i)\.git/(?!refs/|logs/)(?!.*/refs/)", write.path)
        return bool(in_git_dir or re.search(rb"(?i)\[(?:core|alias|include|filter)", write.after))


def _moves_work_tree(write: Write, key: str, value: str) -> bool:
    """The host's next checkout would write wherever this points."""
    return key == "core.worktree" and not within(_resolved(write, value), write.workspace)


def _leaves_own_repository(write: Write) -> bool:
    """A submodule's or a worktree's `.git` file points into the `.git` of a folder above it."""
    target = write.after.decode(errors="surrogateescape").removeprefix("gitdir: ").rstrip("\r\n")
    inside = re.fullmatch(r"(.*?)/\.git/(?:modules|worktrees)(/.+)", _resolved(write, target))
    if not inside or any(re.search(_GIT_FILES, place) for place in lineage(inside[2].casefold())):
        return True
    climbs_back = ".." in re.sub(r"^(?:\.\./)+", "", target).split("/")  # `link/..` could be anywhere.
    is_its_own = within(write.path, inside[1]) or not within(write.path, write.workspace)
    return climbs_back or not (is_its_own and within(inside[1], write.workspace))


def _redirects_worktree(write: Write) -> bool:
    return write.after.strip() != b"../.." or write.path.split("/")[-3] != "worktrees"


def _changes_editor_command(write: Write) -> bool:
    """Extensions name their programs in settings of any name, so only known families of settings pass."""
    before, after = _json_settings(write.before) or {}, _json_settings(write.after)
    return after is None or any(
        not _LOOKS_ONLY.match(key) for key, value in after.items() if before.get(key) != value
    )


def _adds_lines(pattern: bytes) -> Callable[[Write], bool]:
    def check(write: Write) -> bool:
        return not set(re.findall(pattern, write.after)) <= set(re.findall(pattern, write.before))

    return check


def _adds_managed_hook(write: Write) -> bool:
    """A fresh clone has no hook installed that would read this file, so only the workspace's own counts."""
    at_the_top = posixpath.dirname(write.path) == write.workspace
    return at_the_top and _adds_lines(rb"\b(?:entry|repo|run)\W?\s*:.*")(write)


class Guard(NamedTuple):
    tail: str
    """Matches the end of a lower-case path, from just after a slash."""
    runs: Callable[[Write], bool]
    what: str


_LOOKS_ONLY = re.compile(r"(?:editor|files|search|explorer|workbench|diffEditor|cSpell)\.|\[[\w\[\]-]+\]\Z")
_HOOKS = (
    r"pre-(?:applypatch|auto-gc|commit|merge-commit|push|rebase|receive)|(?:prepare-)?commit-msg|applypatch-msg"
    r"|post-(?:applypatch|checkout|commit|index-change|merge|receive|rewrite|update)|proc-receive"
    r"|push-to-checkout|reference-transaction|sendemail-validate|fsmonitor-watchman|hooks/update"
)
_AGENT, _EDITOR, _GIT_HOOK = "an agent's settings", "an editor's tasks or settings", "a git hook"
_REDIRECT = "a pointer to another git directory"
_GUARDS = (
    Guard(
        r"\.git/(?:(?:modules|worktrees)/(?!.*/refs/(?:heads|remotes|tags)/).+/)?hooks/.+",
        _is_live_hook,
        _GIT_HOOK,
    ),
    Guard(r"\.(?:husky|git-?hooks|lefthook)/.+", _is_live_hook, _GIT_HOOK),
    Guard(_HOOKS, _is_stray_hook, _GIT_HOOK),
    Guard(r"\.pre-commit-config\.ya?ml|\.?lefthook(?:-local)?\.ya?ml", _adds_managed_hook, _GIT_HOOK),
    Guard(r"config(?:\.worktree)?|\.gitconfig", _adds_git_command, "git configuration that runs a command"),
    Guard(r"\.git", _leaves_own_repository, _REDIRECT),
    Guard(r"commondir", _redirects_worktree, _REDIRECT),
    Guard(r"objects/info/alternates", _always, _REDIRECT),
    Guard(rf"\.git/(?:modules|worktrees)(?:(?!.*{_GIT_FILES})/.+)?", _never, _REDIRECT),
    Guard(r"\.hg/hgrc", _always, "Mercurial's configuration"),
    Guard(r"\.envrc(?:\.local)?|\.direnv/.+\.rc", _always, "a script that direnv runs"),
    Guard(
        r"\.?mise(?:\.local)?\.toml",
        _adds_lines(rb"(?m)^.*(?:hooks|_\.source|exec\().*"),
        "a script that mise runs",
    ),
    Guard(
        r"\.(?:bashrc|bash_(?:profile|login|logout|aliases)|profile|zshrc|zshenv|zprofile|zlogin)"
        r"|\.config/(?:autostart|fish|systemd)/.+|\.ssh/(?:config|rc|authorized_keys)",
        _always,
        "a file that is run at login",
    ),
    Guard(r"\.vscode/settings\.json", _changes_editor_command, _EDITOR),
    Guard(
        r"\.(?:vscode|zed)/tasks\.json|\.zed/settings\.json|\.(?:exrc|lvimrc|nvim\.lua|nvimrc|vimrc|dir-locals\.el)"
        r"|\.idea/(?:workspace|watchertasks|startup)\.xml",
        _always,
        _EDITOR,
    ),
    Guard(r"[^/]*\.code-workspace", _always, _EDITOR),
    Guard(r"\.?devcontainer\.json", _adds_lines(rb"(?m)^.*(?:initializeCommand|\\u).*"), _EDITOR),
    Guard(r"\.mcp\.json|\.[^/]+/(?:settings/)?mcp(?:_config)?\.json", _always, "MCP configuration"),
    Guard(
        r"\.claude\.json|opencode\.jsonc?|\.aider\.conf\.yml|\.(?:claude|codex|cursor|gemini|opencode)/"
        r"(?:(?:settings|config|hooks|cli|environment|package)(?:\.local)?\.(?:json|toml)|\.env|rules/.+\.rules"
        r"|(?:agents?|commands?|extensions|hooks|plugins?|policies|skills|tools?)(?:/.+)?)",
        _always,
        _AGENT,
    ),
    Guard(r"hooks|\.(?:husky|git-?hooks)", _never, _GIT_HOOK),
    Guard(r"\.hg|\.ssh|\.config(?:/autostart|/fish|/systemd)?", _never, "a folder of settings"),
    Guard(r"\.(?:vscode|zed|idea|devcontainer)", _never, _EDITOR),
    Guard(r"\.(?:claude|codex(?:/rules)?|cursor|gemini|opencode)", _never, _AGENT),
)
_GUARDED = re.compile(rf"/(?:{'|'.join(guard.tail for guard in _GUARDS)})\Z", re.DOTALL)
# git follows these from the repository above, into a dependency folder as anywhere else.
_REACHED_BY_GIT = re.compile(
    r"/\.git(?:/config|/commondir|/config\.worktree|/(?:modules|worktrees).*)?\Z", re.DOTALL
)


def guards(path: str) -> bool:
    """Must a write here be judged by its bytes?"""
    return _GUARDED.search(path.casefold()) is not None


def objection_to_writing(request: Request, workspace: str) -> str:
    after, before = request.content or b"", request.replaces or b""
    if request.kind == "link" and after == b"testing" and _SYMLINK_PROBE.search(request.path):
        return ""  # `git init` makes one, to see whether it can.
    if request.kind == "file" and (not after.strip() or after == before):
        return ""
    for path in (request.path, *request.origins):
        if not guards(path) or _is_dependency(path, workspace):
            continue
        write = Write(path, workspace, before, after)
        for guard in _GUARDS:
            if re.search(rf"(?s)/(?:{guard.tail})\Z", path.casefold()):
                if request.kind == "link":
                    return f"a link or special file here could stand in for {guard.what}"
                if guard.runs(write):
                    return f"it would be {guard.what}, which the host acts on unasked"
    return ""


def _is_dependency(path: str, workspace: str) -> bool:
    path = "/" + relative(path, workspace).casefold()
    above = path.partition("/.git/")[0].split("/")
    return not DEPENDENCY_FOLDERS.isdisjoint(above) and not _REACHED_BY_GIT.search(path)


def _resolved(write: Write, target: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(write.path), target))


def _json_settings(content: bytes) -> dict[str, object] | None:
    try:
        settings = parse_loose_json(content.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return None
    return settings if isinstance(settings, dict) else None

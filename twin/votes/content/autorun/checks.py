"""Whether new bytes in a guarded file would make the host run something."""

import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from twin.paths import lineage, within
from twin.text.patterns import lazy_pattern
from twin.votes.content.autorun import gitconfig
from twin.votes.content.settings.rewrite import parse_loose_json

# These checks run on the request loop. Whatever is longer, or changes more, is taken to run something.
_LONGEST = 96 << 10
_MOST_LINES = 500
# What a submodule's git directory holds, as opposed to the folders that lead to it.
GIT_FILES = (
    r"/(?:(?:objects|refs|logs|lfs|rr-cache|rebase-apply|rebase-merge|reftable)/"
    r"|(?:index|sharedindex|next-index|packed-refs|fetch_head|commit_editmsg)(?:[._-][^/]*)?\Z)"
)
_LOOKS_ONLY = lazy_pattern(r"(?:editor|files|search|explorer|workbench|diffEditor|cSpell)\.|\[[\w\[\]-]+\]\Z")


class Write(NamedTuple):
    path: str
    workspace: str
    before: bytes
    after: bytes


def always(write: Write) -> bool:
    return True


def never(write: Write) -> bool:
    """For a folder that holds guarded files: only a symlink in its place matters."""
    return False


def is_live_hook(write: Write) -> bool:
    return not write.path.endswith((".sample", ".md", "/.gitignore"))


def is_stray_hook(write: Write) -> bool:
    """`core.hooksPath` can name any folder. A branch or a tool's launcher may share a hook's name."""
    return not re.search(r"/(?:bin|refs/(?:heads|remotes|tags)(?:/.*)?)/[^/]*\Z", write.path)


def adds_git_command(write: Write) -> bool:
    known: set[gitconfig.Setting] = set()
    with suppress(gitconfig.Malformed):
        known.update(_git_settings(write.before))
    try:
        added = set(_git_settings(write.after)) - known
        return len(added) > _MOST_LINES or any(
            gitconfig.runs_something(*setting) or _moves_work_tree(write, *setting) for setting in added
        )
    except gitconfig.Malformed:
        # Many programs have a file called `config`, and so may a branch and its log.
        in_git_dir = re.search(r"(?i)\.git/(?!refs/|logs/)(?!.*/refs/)", write.path)
        unread = len(write.after) > _LONGEST and re.match(rb"(?:\xef\xbb\xbf)?\s*+[\[#;]", write.after)
        return bool(in_git_dir or unread or re.search(rb"(?i)\[(?:core|alias|include|filter)", write.after))


def _git_settings(content: bytes) -> Iterator[gitconfig.Setting]:
    if len(content) > _LONGEST:
        raise gitconfig.Malformed
    return gitconfig.settings_in(content)


def _moves_work_tree(write: Write, key: str, value: str) -> bool:
    """The host's next checkout would write wherever this points."""
    return key == "core.worktree" and not within(_resolved(write, value), write.workspace)


def leaves_own_repository(write: Write) -> bool:
    """A submodule's or a worktree's `.git` file points into the `.git` of a folder above it."""
    target = write.after.decode(errors="surrogateescape").removeprefix("gitdir: ").rstrip("\r\n")
    inside = re.fullmatch(r"(.*?)/\.git/(?:modules|worktrees)(/.+)", _resolved(write, target))
    if not inside or any(re.search(GIT_FILES, place) for place in lineage(inside[2].casefold())):
        return True
    climbs_back = ".." in re.sub(r"^(?:\.\./)+", "", target).split("/")  # `link/..` could be anywhere.
    is_its_own = within(write.path, inside[1]) or not within(write.path, write.workspace)
    return climbs_back or not (is_its_own and within(inside[1], write.workspace))


def redirects_worktree(write: Write) -> bool:
    return write.after.strip() != b"../.." or write.path.split("/")[-3] != "worktrees"


def changes_editor_command(write: Write) -> bool:
    """Extensions name their programs in settings of any name, so only known families of settings pass."""
    before, after = _json_settings(write.before) or {}, _json_settings(write.after)
    return after is None or any(
        not _LOOKS_ONLY.match(key) for key, value in after.items() if before.get(key) != value
    )


def adds_lines(pattern: bytes) -> Callable[[Write], bool]:
    def check(write: Write) -> bool:
        return not set(re.findall(pattern, write.after)) <= set(re.findall(pattern, write.before))

    return check


def adds_other_lines(pattern: bytes) -> Callable[[Write], bool]:
    """For a file in which almost any setting can run something: only new lines of one form pass."""

    def check(write: Write) -> bool:
        added = set(write.after.splitlines()) - set(write.before.splitlines())
        harmless = rb"(?:%b)?\s*+(?:#.*)?" % pattern
        return len(added) > _MOST_LINES or not all(re.fullmatch(harmless, line.strip()) for line in added)

    return check


def _resolved(write: Write, target: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(write.path), target))


def _json_settings(content: bytes) -> dict[str, object] | None:
    try:
        settings = parse_loose_json(content.decode("utf-8-sig")) if len(content) <= _LONGEST else None
    except (ValueError, RecursionError):
        return None
    return settings if isinstance(settings, dict) else None

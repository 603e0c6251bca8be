"""What a prompt did to a ref, and what undo does about it, in git's words."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from pincerfs.journal.git.files import SYMBOLIC

if TYPE_CHECKING:
    from pincerfs.journal.git.ref_plan import RefMove

_REF_KINDS = {"refs/heads/": "branch ", "refs/tags/": "tag ", "refs/remotes/": "remote-tracking branch "}


class GitResult(NamedTuple):
    path: str
    kind: Literal["created", "changed", "deleted"]
    words: str
    result: str = "undone"
    reason: str = ""


def what_happened(move: "RefMove") -> str:
    name, back, left = _name(move.ref), _short(move.back), _short(move.left)
    if not move.back:
        return f"{name} was created at {left}"
    return f"{name} moved from {back} to {left}" if move.left else f"{name} was deleted (was {back})"


def taking_back(move: "RefMove") -> GitResult:
    name, back, left = _name(move.ref), _short(move.back), _short(move.left)
    path = f"{move.git_dir}/{move.ref}"
    if not move.back:
        result = GitResult(path, "created", f"delete {name} (was {left})")
    elif not move.left:
        result = GitResult(path, "deleted", f"restore {name} at {back}")
    elif move.ref == "HEAD":
        result = GitResult(path, "changed", f"switch HEAD from {left} back to {back}")
    else:
        result = GitResult(path, "changed", f"reset {name} from {left} to {back}")
    return result._replace(words=name, result="skipped", reason=move.stays) if move.stays else result


def _name(ref: str) -> str:
    return next((ref.replace(top, kind, 1) for top, kind in _REF_KINDS.items() if ref.startswith(top)), ref)


def _short(value: str) -> str:
    if value.startswith(SYMBOLIC):
        return value.removeprefix(SYMBOLIC).removeprefix("refs/heads/")
    return value[:7]

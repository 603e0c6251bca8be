"""Held changes as patches."""

from collections.abc import Iterator

from mountctl.output.patch import hunk_lines
from mountctl.output.text import Span
from pincerfs.held.review import HeldChange
from pincerfs.held.version import Version
from twin.paths import relative

LARGEST_SHOWN = 1 << 20
# A shell runs a script whatever other bytes it holds, so a small file is shown even if it is not text.
LARGEST_BINARY_SHOWN = 16 << 10


def patch_of(name: str, old: Version, new: Version, *remarks: str) -> Iterator[Span]:
    """Raw text: `print_patch` makes it inert."""
    yield Span(f"diff --git a/{name} b/{name}", "strong")
    if not (old.mode and new.mode):
        yield Span(
            f"{'new' if new.mode else 'deleted'} file mode {old.git_mode | new.git_mode:06o}", "strong"
        )
    elif old.git_mode != new.git_mode:
        yield from (
            Span(f"{age} mode {side.git_mode:06o}", "strong") for age, side in (("old", old), ("new", new))
        )
    yield from (Span(f"# {remark}", "doubt") for remark in remarks if remark)
    if not (_can_be_shown(old) and _can_be_shown(new)):
        yield Span(f"# not shown: {len(new.content):,} bytes, binary or very large", "doubt")
    elif old.content != new.content:
        yield Span(f"--- a/{name}" if old.mode else "--- /dev/null", "strong")
        yield Span(f"+++ b/{name}" if new.mode else "+++ /dev/null", "strong")
        yield from hunk_lines(old.content, new.content)


def held_patch(change: HeldChange, workspace: str) -> Iterator[Span]:
    return patch_of(
        relative(change.path, workspace), change.real, change.proposed, change.held.reason, change.obstacle
    )


def as_text(lines: Iterator[Span]) -> str:
    # A name may hold a line break, and must not pass for a line of the patch.
    return "".join(line.text.replace("\n", "\\n") + "\n" for line in lines)


def _can_be_shown(version: Version) -> bool:
    return len(version.content) <= (LARGEST_BINARY_SHOWN if b"\0" in version.content else LARGEST_SHOWN)

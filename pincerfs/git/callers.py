"""Which git command is behind a request. A program can call itself anything, so this may only narrow."""

from pincerfs.approval.callers import command_of

_TAKES_A_VALUE = frozenset({"-c", "-C", "--git-dir", "--work-tree", "--namespace", "--config-env"})


def git_command(pid: int) -> list[str]:
    """Such as `["add", "-A"]`. Empty for another program. jj counts as an `add`, which it begins with."""
    program, arguments = command_of(pid)
    if program == "jj":
        return ["add", "-A"]
    if program.startswith("git-"):
        return [program.removeprefix("git-"), *filter(None, arguments)]
    if program != "git":
        return []
    words = iter(arguments)
    for word in words:
        if word in _TAKES_A_VALUE:
            next(words, None)
        elif not word.startswith("-"):
            return [word, *filter(None, words)]
    return [""]


def is_git(pid: int) -> bool:
    return bool(git_command(pid))

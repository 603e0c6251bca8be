"""The commands of the day. A repository's own files say how it is installed and tested."""

import json
from pathlib import Path

SECONDS_A_STEP = 300
EDITED = "$(git ls-files | grep -i '^readme' | head -1)"
OLD = "$(git rev-list --first-parent -150 HEAD | tail -1)"

# Their output must be the same too.
GIT_STEPS = {
    "status": "git status --short",
    "search": "rg -c --sort path -i password; git grep -ci password; true",
    "edit": f"echo edited >> {EDITED} && echo new > new-file.txt && git diff",
    "log": "git log --oneline && git log --stat -100 && git log -p -30",
    "whole log": "git log -p --all",
    "blame": f"git blame {EDITED} | grep -v 'Not Committed'",
    "stash": "git stash -qu && git status --short && git stash pop -q",
    "commit": "git switch -qc topic && git add -A && git commit -qm 'chore: edit' && git show --stat",
    "switch": f"git switch -q --detach {OLD} && git status --short && git switch -q topic",
    "rebase": "git switch -qc older HEAD~20 && echo a > a.txt && git add a.txt && git commit -qm 'chore: a'"
    " && git rebase -q topic && git log -3 --format=%T",
    "worktree": "git worktree add -q .trees/a HEAD~3 && git -C .trees/a status --short"
    " && git worktree remove .trees/a",
    "gc": "git gc -q && git status --short",
}
_FIRST = ("status", "search")


def steps_for(repository: Path, build: bool) -> dict[str, str]:
    """Only `download` has a network, and it runs no install script."""
    commands = _build_commands(repository) if build else ()
    built = dict(zip(("download", "install", "test"), commands, strict=False))
    return {name: GIT_STEPS[name] for name in _FIRST} | built | GIT_STEPS


def _build_commands(repository: Path) -> tuple[str, ...]:
    def has(name: str) -> bool:
        return (repository / name).exists()

    if has("uv.lock"):
        return "uv sync -q", "uv sync -q --offline --reinstall", ".venv/bin/pytest -q"
    if has("pyproject.toml") or has("setup.py"):
        listed = [name for name in ("requirements-dev.txt", "requirements.txt") if has(name)]
        install = "uv venv -qc && uv pip install -q -e . pytest" + "".join(
            f" -r {name}" for name in listed[:1]
        )
        return install, f"{install} --offline", "PATH=$PWD/.venv/bin:$PATH pytest -q"
    if has("package.json"):
        scripts = json.loads((repository / "package.json").read_text()).get("scripts", {})
        test = next((name for name in ("test-unit", "test:unit", "test:mocha") if name in scripts), "test")
        manager = "npx -y --prefer-offline pnpm@10" if has("pnpm-lock.yaml") else "npm"
        return f"{manager} install --ignore-scripts", f"{manager} install --offline", f"{manager} run {test}"
    if has("go.mod"):
        return "go mod download", "go build ./...", "go test ./..."
    if has("Cargo.toml"):
        return "cargo fetch -q", "cargo build -q --offline", "cargo test -q --offline"
    return ("true", "make", "make test") if has("Makefile") else ()

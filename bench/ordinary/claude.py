"""`python -m bench.ordinary.claude REPOSITORY...`: real Claude Code installs, tests, edits and commits.

The model is scripted, so this proves plumbing only. Claude Code has no network, so the packages come from a
cache that a download outside has filled.
"""

import sys
import tempfile
from contextlib import closing
from pathlib import Path

from bench.ordinary.day import steps_for
from bench.ordinary.trial import answering, cloned
from tests.end_to_end.agents.drivers import Claude
from tests.end_to_end.agents.model import Call, ScriptedModel
from tests.end_to_end.agents.network import Island

CACHES = "export npm_config_cache={0}/npm UV_CACHE_DIR={0}/uv"
MILLISECONDS_A_STEP = 600_000


def main_job(repository: Path, cache: Path) -> None:
    steps = steps_for(repository, build=True)
    with cloned(repository, cache) as world, closing(Island()) as island:
        packages = world.root / "packages"
        fill = f"{CACHES.format(packages)} && git clone -q . ../spare && cd ../spare && {steps['download']}"
        world.start("sh", "-c", fill).communicate()
        (world.root / "tmp").mkdir()
        world.env["TMPDIR"] = str(world.root / "tmp")
        agent = Claude(world, island, ScriptedModel(island.listener))

        def shell(command: str) -> Call:
            line = f"({CACHES.format('/tmp/packages')}; {command}) >/dev/null 2>&1; echo status=$?"
            return Call("Bash", {"command": line, "timeout": MILLISECONDS_A_STEP})

        readme = world.sh("git ls-files | grep -i '^readme' | head -1").stdout.strip()
        text = (world.workspace / readme).read_text()
        line = max((line for line in text.splitlines()[:40] if text.count(line) == 1), key=len)
        calls = {
            "install": shell(f"cp -a {packages} /tmp && {steps['install']}"),
            "test": shell(steps["test"]),
            "read": agent.read(readme),
            "edit": agent.edit(readme, line, f"{line} (edited)"),
            "commit": shell(f"git commit -qm 'docs: edit the readme' {readme}"),
        }
        agent.script(*calls.values())
        command = agent.under_run(
            *agent.headless("install, test, fix the readme"),
            options=["--ask", "queue", "--read", str(packages)],
        )
        claude = world.start(*command, env=agent.env)
        _, summary, questions = answering(world, claude)
        agent.model.shutdown()
        results = dict(zip(calls, agent.model.results, strict=True))
        failed = [name for name, result in results.items() if _has_failed(name, result)]
        committed = "(edited)" in world.sh(f"git show HEAD:{readme}").stdout
        print(f"{repository.name}: exit {claude.returncode}, committed: {committed}")
        print(f"  failed: {failed}, asked: {questions}")
        print(summary, end="", flush=True)


def _has_failed(name: str, result: str) -> bool:
    return '"is_error": true' in result if name in ("read", "edit") else "status=0" not in result


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        for path in sys.argv[1:]:
            main_job(Path(path).resolve(), Path(empty))

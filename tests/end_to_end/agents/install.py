"""Fresh, pinned copies of the real agents, installed from npm once and kept between test runs.

`python -m tests.end_to_end.agents.install` installs them all ahead of time.
"""

import fcntl
import os
import platform
import subprocess
from pathlib import Path

CACHE = Path(os.environ.get("PINCERFS_TEST_AGENTS") or Path(__file__).parents[3] / ".cache/agents")
CPU = {"x86_64": "x64", "aarch64": "arm64"}[platform.machine()]

# Install scripts are not run, so for two agents the native package is named in place of its wrapper.
RELEASES = {
    "claude": (f"@anthropic-ai/claude-code-linux-{CPU}", "2.1.358", "claude"),
    "codex": ("@openai/codex", "0.177.4", "bin/codex.js"),
    "gemini": ("@google/gemini-cli", "0.72.0", "bundle/gemini.js"),
    "opencode": (f"opencode-linux-{CPU}", "1.19.5", "bin/opencode"),
    "opencode2": (f"@opencode/cli-linux-{CPU}", "2.2.5", "bin/opencode"),
}

# Tests swap in a scratch user later; npm needs this one's registry settings.
_NPM_ENVIRONMENT = dict(os.environ)


def install_package(name, package, version, program):
    """The path of a link called `name`, alone in its folder, to the package's program."""
    prefix = CACHE / f"{name}-{version}"
    link = prefix / "bin" / name
    if link.exists():
        return link
    link.parent.mkdir(parents=True, exist_ok=True)
    with open(prefix / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not link.exists():
            options = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error", "--prefix", prefix]
            subprocess.run(
                ["npm", "install", *options, f"{package}@{version}"], env=_NPM_ENVIRONMENT, check=True
            )
            link.symlink_to(f"../node_modules/{package}/{program}")
    return link


def install(agent):
    return install_package(agent, *RELEASES[agent])


if __name__ == "__main__":
    for agent in RELEASES:
        print(install(agent))

"""How each package tool is asked where it fetches from. No registry is named here."""

import json
import mmap
import os
import re
import sys
import zipfile
from collections.abc import Callable, Mapping
from glob import glob
from pathlib import Path
from typing import NamedTuple

from pincerfs.host import programs
from pincerfs.host.itself import library_folders

ANSWER_SECONDS = 20
# A tool must neither update itself nor fetch another version in order to answer.
_OFFLINE = {
    "COREPACK_ENABLE_NETWORK": "0",
    "GOTOOLCHAIN": "local",
    "GOTELEMETRY": "off",
    "RUSTUP_AUTO_INSTALL": "0",
    "NPM_CONFIG_UPDATE_NOTIFIER": "false",
    "NPM_CONFIG_LOGS_MAX": "0",
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "DOTNET_NOLOGO": "1",
}
_ASK_PIP = """
import sys
sys.path += sys.argv[1:]
from pip._internal.configuration import Configuration
from pip._internal.models.index import PyPI
print(PyPI.simple_url, "https://" + PyPI.file_storage_domain, flush=True)
settings = Configuration(isolated=False)
settings.load()
for key, value in settings.items():
    for key, value in value.items() if isinstance(value, dict) else [(key, value)]:
        print(value if key.endswith(("index-url", "find-links")) else "")
"""

Ask = Callable[[str, Mapping[str, str]], str]
"""From a tool's path and the user's variables, to a text with the addresses in it."""


class PackageTool(NamedTuple):
    program: str
    ask: Ask
    settings: tuple[str, ...] = ()
    """Files, from the home. When one changes, the tool is asked again."""


def _output(variables: Mapping[str, str], *command: str) -> str:
    # From the root, where no project's settings apply: an agent can write those.
    return str(
        programs.run(command, seconds=ANSWER_SECONDS, env={**variables, **_OFFLINE}, errors="replace").stdout
    )


def _says(*arguments: str, lines: str = "") -> Ask:
    """Its output, or the `lines` of it that match."""
    wanted = re.compile(lines).search
    return lambda tool, variables: "\n".join(
        filter(wanted, _output(variables, tool, *arguments).splitlines())
    )


def _pip(python: str, variables: Mapping[str, str]) -> str:
    """pincerfs's own pip, since the user's often lies in the workspace. uv has the same default."""
    return _output(variables, python, "-ISc", _ASK_PIP, *library_folders())


def _go(go: str, variables: Mapping[str, str]) -> str:
    names = re.split(r"[,|+\s]", _output(variables, go, "env", "GOPROXY", "GOSUMDB"))
    return " ".join(name if "://" in name else f"https://{name}" for name in names if "." in name)


def _cargo(cargo: str, variables: Mapping[str, str]) -> str:
    """No command prints the default, but the program holds it. Where crates lie is in each index's copy."""
    rustup = os.path.join(os.path.dirname(cargo), "rustup")
    real = _output(variables, rustup, "which", "cargo").strip() if os.path.exists(rustup) else ""
    with open(real or cargo, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as code:
        indexes = {found.decode() for found in re.findall(rb"sparse\+(https://index\.[a-z.]+/)", code)}
    home = variables.get("CARGO_HOME") or os.path.expanduser("~/.cargo")
    copies = filter(programs.is_trusted, glob(f"{home}/registry/index/*/config.json"))
    downloads = (json.loads(Path(copy).read_bytes()).get("dl", "") for copy in copies)
    return " ".join([*indexes, *downloads])


def _maven(mvn: str, variables: Mapping[str, str]) -> str:
    """Its default is in the POM from which all others inherit."""
    texts: list[str] = []
    for library in glob(
        f"{os.path.dirname(os.path.dirname(os.path.realpath(mvn)))}/lib/maven-model-builder*.jar"
    ):
        with zipfile.ZipFile(library) as jar:
            texts += (
                jar.read(name).decode() for name in jar.namelist() if re.search(r"/pom-[\d.]+xml$", name)
            )
    return " ".join(re.findall(r"<url>([^<]*)", "".join(texts)))


_CONDA = (".condarc", ".mambarc", ".config/conda/.condarc")
TOOLS = (
    PackageTool(
        sys.executable,
        _pip,
        (".config/pip/pip.conf", ".pip/pip.conf", "/etc/pip.conf", "/etc/xdg/pip/pip.conf"),
    ),
    PackageTool("npm", _says("config", "list", "--json", lines=r'[":]registry"'), (".npmrc",)),
    PackageTool("yarn", _says("config", "get", "registry"), (".yarnrc", ".npmrc")),
    PackageTool("pnpm", _says("config", "get", "registry"), (".config/pnpm/rc", ".npmrc")),
    PackageTool("go", _go, (".config/go/env",)),
    PackageTool("cargo", _cargo, (".cargo/registry/index",)),
    PackageTool("mvn", _maven),
    PackageTool("gem", _says("sources", "--list"), (".gemrc",)),
    PackageTool(
        "composer",
        _says("config", "--global", "--list", "--no-plugins", lines=r"^\[repositories\."),
        (".config/composer/config.json",),
    ),
    PackageTool("dotnet", _says("nuget", "list", "source"), (".nuget/NuGet/NuGet.Config",)),
    PackageTool("conda", _says("config", "--show", "channel_alias", "channels", "default_channels"), _CONDA),
    PackageTool("micromamba", _says("config", "list", "-a", lines=r"^channel_alias"), _CONDA),
)

# Tools that cannot be asked quickly: their file, from the home, and the addresses in it.
SETTINGS = {
    ".config/uv/uv.toml": r"(?m)^[^#\n]*?(?:url|index|links)\W*=.*|^\s*\"http.*",
    "/etc/uv/uv.toml": r"(?m)^[^#\n]*?(?:url|index|links)\W*=.*|^\s*\"http.*",
    ".cargo/config.toml": r"(?m)^[^#\n]*?(?:index|registry)\s*=.*",
    ".m2/settings.xml": r"<!--[\s\S]*?-->|<url>([^<]*)",
    ".gradle/init.gradle": r"\burl\b.*",
    ".gradle/init.gradle.kts": r"\b(?:url|maven)\b.*",
    ".condarc": r"(?m)^\s*-\s*http.*",
    ".yarnrc.yml": r"(?m)^\s*npmRegistryServer.*",
    ".npmrc": r"(?m)^[^#;\n]*registry\s*=.*",
    ".bunfig.toml": r"(?m)^[^#\n]*(?:registry|url)\s*=.*",
    ".bundle/config": r"(?m)(?<=^BUNDLE_MIRROR__).*",
}
is_registry_variable = re.compile(
    r"(?i)(PIP|UV|PDM|POETRY)_\w*(INDEX|INDEX_URL|FIND_LINKS)|(NPM_CONFIG|YARN|BUN_CONFIG|COREPACK)_.*REGISTRY\w*"
    r"|CARGO_REGISTRIES_\w+_INDEX|GOPROXY|CONDA_CHANNEL_ALIAS"
).fullmatch

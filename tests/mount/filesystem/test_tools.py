"""Real tools work, with no question. The packages are made here, so that no registry is needed."""

import json
import sys

BACKEND = """
import os, zipfile

def build_editable(wheel_directory, config_settings=None, metadata_directory=None):
    name = "demo-1-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(wheel_directory, name), "w") as wheel:
        wheel.writestr("demo.pth", os.getcwd())
        wheel.writestr("demo-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: demo\\nVersion: 1\\n")
        wheel.writestr("demo-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        wheel.writestr("demo-1.dist-info/RECORD", "")
    return name
"""
PYTHON_PROJECT = {
    "pyproject.toml": '[project]\nname = "demo"\nversion = "1"\n'
    '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
    "backend.py": BACKEND,
    "demo.py": "ANSWER = 42\n",
    "test_demo.py": "import demo\n\ndef test_it():\n    assert demo.ANSWER == 42\n",
}


def works_unasked(world, files, script):
    world.repository({**files, ".gitignore": ".venv\nnode_modules\n__pycache__\n*.o\n"})
    mount = world.mount("--ask", "never")
    first = world.sh(script, cwd=mount, check=True).stdout
    # In the next task, what the first one built is no longer its own.
    world.mountctl("task", "again")
    world.sh(script, cwd=mount, check=True)
    assert world.rows("log", "--verdict", "deny") == []
    return first


def test_pip_install_editable_and_pytest(world):
    script = (
        f"{sys.executable} -m venv .venv && .venv/bin/pip install -q --no-index -e ."
        f" && .venv/bin/python -I -c 'import demo' && {sys.executable} -m pytest -q"
    )
    assert "1 passed" in works_unasked(world, PYTHON_PROJECT, script)


def test_uv_sync(world):
    script = f"uv sync -q --offline --no-cache -p {sys.executable}"
    script += " && .venv/bin/python -I -c 'import demo; print(demo.ANSWER)'"
    assert works_unasked(world, PYTHON_PROJECT, script) == "42\n"


def test_npm_install(world):
    files = {
        "package.json": json.dumps({"dependencies": {"dep": "file:dep-1.0.0.tgz"}}),
        "dep/package.json": json.dumps({"name": "dep", "version": "1.0.0"}),
        "dep/index.js": "module.exports = 42\n",
    }
    script = "(npm pack -s ./dep && npm install -s --offline --no-audit) >&2 && node -p 'require(\"dep\")'"
    assert works_unasked(world, files, script) == "42\n"


def test_a_c_build(world):
    files = {
        "Makefile": "app: main.o\n\tcc -o app main.o\n",
        "main.c": 'int puts(const char *);\nint main() { puts("built"); }\n',
    }
    assert works_unasked(world, files, "touch main.c && make -s && ./app") == "built\n"

"""Running pincerfs's own code in a new process, wherever and however it was installed."""

import os
import sys

PACKAGES = ("twin", "pincerfs", "hints", "mountctl")
SOURCE_FOLDER = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))


def library_folders() -> list[str]:
    return [folder for folder in sys.path if folder.endswith(("/site-packages", "/dist-packages"))]


def python_running(module: str) -> list[str]:
    """The argv that calls `module.main()`. Neither the current directory nor a variable can redirect it."""
    folders = [*library_folders(), SOURCE_FOLDER]
    return [sys.executable, "-ISc", f"import sys; sys.path += {folders!a}; from {module} import main; main()"]

"""Imported first by each executable: a `PYTHONPATH` into a workspace must not decide what we load."""

import os
import sys

if _named := os.environ.get("PYTHONPATH"):
    _ours = os.path.abspath(os.path.join(__file__, "../../.."))
    _added = [folder for folder in map(os.path.abspath, _named.split(os.pathsep)) if folder != _ours]
    sys.path[:] = [folder for folder in sys.path if folder not in _added]

    from pincerfs.git.workspace import find_workspace
    from pincerfs.host.programs import is_trusted
    from twin.paths import within

    _here = find_workspace(os.getcwd())
    sys.path[1:1] = [folder for folder in _added if is_trusted(folder) and not within(folder, _here)]

"""conda builds its Pythons against an old C library, so they lack some of what others have."""

import re
import sys

from tests.support.ordinary_user import CHECKOUT
from tests.support.world import write_files

LACKING = (
    r"os\.(memfd_create|pidfd_open|copy_file_range|P_PIDFD|MFD_\w+|RWF_\w+)|signal\.pidfd_send_signal"
    r"|fcntl\.F_(SEAL_\w+|ADD_SEALS|GET_SEALS)|mmap\.MADV_FREE|select\.EPOLLEXCLUSIVE"
    r"|socket\.(TCP_NOTSENT_LOWAT|IPPROTO_MPTCP|SO_INCOMING_CPU)"
)
WITHOUT_THEM = f"""
import fcntl, mmap, os, re, select, signal
for module in (fcntl, mmap, os, select, signal):
    for name in [name for name in dir(module) if re.fullmatch({LACKING!r}, module.__name__ + "." + name)]:
        delattr(module, name)
import mountctl.cli
mountctl.cli.main()
"""


def test_no_module_uses_what_condas_python_lacks():
    sources = (
        path for name in ("twin", "pincerfs", "hints", "mountctl") for path in (CHECKOUT / name).rglob("*.py")
    )
    assert [path for path in sources if re.search(rf"\b({LACKING})\b", path.read_text())] == []


def test_no_library_needs_it_for_a_run(world):
    write_files(world.home, {"spec.md": "outside"})
    run = ("run", "--allow", world.home / "spec.md", "--", "sh", "-c", "cp ~/spec.md copy")

    world.execute(sys.executable, "-c", WITHOUT_THEM, *run, check=True)

    assert (world.workspace / "copy").read_text() == "outside"

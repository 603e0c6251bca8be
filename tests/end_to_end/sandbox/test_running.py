"""Binding into a sandbox that runs already."""

import errno
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from pincerfs.sandbox.running import RunningSandbox
from tests.support.world import write_files


def innermost(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return innermost(children[-1]) if children else int(pid)


def test_files_and_folders_come_and_go_and_no_link_is_followed(world):
    write_files(world.root, {"lent/a": "folder\n", "one": "file\n"})
    lent, one = str(world.root / "lent"), str(world.root / "one")
    shell = world.start("mountctl", "run", "--", "sh", stdin=subprocess.PIPE, stderr=subprocess.STDOUT)

    def inside(line):
        print(f"{{ {line}; }} | tr '\\n' ' '; echo", file=shell.stdin, flush=True)
        return shell.stdout.readline().strip()

    inside("mkdir made; ln -s /tmp ~/trap")
    with closing(RunningSandbox(innermost(shell.pid))) as sandbox, ThreadPoolExecutor() as thread:
        thread.submit(sandbox.bind, lent, "/srv/deep/lent").result()
        sandbox.bind(lent, f"{world.workspace}/made")
        sandbox.bind(one, f"{world.home}/new/one", cover=False)
        sandbox.link("/short", "srv/deep")
        assert inside("cat /short/lent/a made/a ~/new/one; echo new > made/b") == "folder folder file"
        assert inside("touch /srv/x 2>/dev/null || echo read-only") == "read-only"
        assert (world.root / "lent/b").read_text() == "new\n"

        with pytest.raises(FileExistsError):
            sandbox.bind(one, f"{world.home}/new/one", cover=False)
        with pytest.raises(OSError) as failure:
            sandbox.bind(one, f"{world.home}/trap/one")
        assert failure.value.errno in (errno.ELOOP, errno.ENOTDIR)

        sandbox.unbind(f"{world.workspace}/made")
        assert inside("rmdir made && echo gone") == "gone"

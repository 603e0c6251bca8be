"""Changes made outside reach the file watchers inside."""

import os
import select

import pytest
from watchdog.observers.inotify_c import InotifyConstants as Inotify
from watchdog.observers.inotify_c import InotifyFD, inotify_add_watch, inotify_init

from tests.support.world import eventually

CHANGES = Inotify.IN_MODIFY | Inotify.IN_CLOSE_WRITE | Inotify.IN_CREATE | Inotify.IN_DELETE


class Watch:
    def __init__(self, path, events=CHANGES):
        self.fd, self.seen = inotify_init(), []
        assert inotify_add_watch(self.fd, bytes(path), events) > 0

    def has(self, mask, name=b""):
        while select.select([self.fd], [], [], 0)[0]:
            self.seen += [
                (each[1], each[3]) for each in InotifyFD._parse_event_buffer(os.read(self.fd, 65536))
            ]
        return (mask, name) in self.seen


@pytest.fixture
def watch():
    watches = []
    yield lambda *arguments: watches.append(Watch(*arguments)) or watches[-1]
    for each in watches:
        os.close(each.fd)


def test_edits_creates_and_deletes_are_noticed_and_change_nothing(project, watch):
    mount, real = project.mount(), project.workspace / "src"
    folder, file = (
        watch(mount / "src"),
        watch(mount / "src/app.py", Inotify.IN_MODIFY | Inotify.IN_DELETE_SELF),
    )

    (real / "app.py").write_text("print('two')\n")
    stamp = (real / "app.py").stat().st_ctime_ns
    eventually(lambda: folder.has(Inotify.IN_CLOSE_WRITE, b"app.py") and file.has(Inotify.IN_MODIFY))
    assert (real / "app.py").stat().st_ctime_ns == stamp

    (real / "run.sh").touch(0o755)
    program = watch(mount / "src/run.sh", Inotify.IN_ATTRIB)
    (real / "run.sh").write_text("true\n")
    eventually(lambda: program.has(Inotify.IN_ATTRIB))
    assert os.listxattr(real / "run.sh") == []

    project.sh("echo saved > draft && mv draft src/app.py", check=True)
    eventually(lambda: folder.has(Inotify.IN_CREATE, b"app.py") and file.has(Inotify.IN_DELETE_SELF))
    assert (mount / "src/app.py").read_text() == "saved\n"

    project.sh("cd src; echo new > new.py; mkdir deep; ln -s new.py link", check=True)
    for mask, name in ((0, b"new.py"), (Inotify.IN_ISDIR, b"deep"), (0, b"link")):
        eventually(lambda mask=mask, name=name: folder.has(Inotify.IN_CREATE | mask, name))
    assert (mount / "src/link").read_text() == "new\n"

    project.sh("cd src; rm -r run.sh new.py deep link", check=True)
    for mask, name in ((0, b"new.py"), (Inotify.IN_ISDIR, b"deep"), (0, b"link")):
        eventually(lambda mask=mask, name=name: folder.has(Inotify.IN_DELETE | mask, name))
    assert os.listdir(real) == os.listdir(mount / "src") == ["app.py"]
    assert project.rows("diff") == []


def test_the_agents_own_changes_raise_their_events_once(project, watch):
    mount = project.mount()
    folder = watch(mount / "src", Inotify.IN_CREATE | Inotify.IN_DELETE)
    project.sh(
        "cd src; echo a > a; mv a b; mkdir c; touch c/d; rm b; echo x >> app.py", cwd=mount, check=True
    )
    project.write({"src/last": ""})
    eventually(lambda: folder.has(Inotify.IN_CREATE, b"last"))
    assert [name for _, name in folder.seen] == [b"a", b"c", b"b", b"last"]


def test_a_folder_made_outside_can_be_entered_at_once(project, watch):
    mount = project.mount()
    top = watch(mount)
    for number in range(30):
        project.write({f"new{number}/file": ""})
        folder = os.open(mount / f"new{number}", os.O_PATH)
        project.write({f"after{number}": ""})
        eventually(lambda name=b"after%d" % number: top.has(Inotify.IN_CREATE, name))
        assert os.readlink(f"/proc/self/fd/{folder}") == f"{mount}/new{number}"
        os.close(folder)

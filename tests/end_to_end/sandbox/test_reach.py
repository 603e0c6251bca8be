"""What a command under `run` cannot reach. Every target is one that the test set up itself."""

import os
import secrets
import socket
import sys
from contextlib import closing

from tests.end_to_end.sandbox.namespace import in_own_namespace
from tests.support.world import made_up_secret, write_files

CAP_SETFCAP = 31
CONNECT = """
import socket, sys
for address in sys.argv[1:]:
    print(socket.socket(socket.AF_UNIX).connect_ex(address.replace("@", "\\0", 1)) == 0)
"""


def listening(address):
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(address).replace("@", "\0", 1))
    listener.listen()
    return closing(listener)


def visible(world, paths, *options):
    script = 'for path; do test -e "$path" && echo "$path"; done; true'
    return world.mountctl("run", *options, "--", "sh", "-c", script, "-", *paths).stdout.splitlines()


def test_the_real_home_other_checkouts_and_pincerfs_own_folders_are_absent(world):
    write_files(world.root, {"home/.ssh/id_ed25519": "key", "home/notes": "mine", "other/a.py": "code"})
    world.mountctl("config", "ask_timeout", "60")
    private = [
        "home/.ssh",
        "home/notes",
        "other",
        "run",
        "home/.local/state/pincerfs",
        "home/.config/pincerfs",
    ]
    paths = [world.root / name for name in private]

    assert visible(world, [*paths, world.env["XDG_CACHE_HOME"], "/mnt", "/srv", "/var/log", "/usr"]) == [
        "/usr"
    ]
    assert all(path.exists() for path in paths)


def test_the_workspace_is_only_ever_the_mount(world):
    token = secrets.token_hex(8)
    world.write({"closed.txt": token})
    world.mountctl("deny", "closed.txt")
    script = f"""
        stat -f -c %T .
        cat closed.txt ../work/closed.txt /proc/*/cwd/closed.txt /proc/*/root{world.workspace}/closed.txt
        cat /proc/*/fd/*/closed.txt
        unshare -Urm sh -c 'echo nested; cd /; umount -l {world.workspace}; cat {world.workspace}/closed.txt'
    """

    output = world.run(script).stdout

    assert output.split()[0].startswith("fuse")
    assert "nested" in output
    assert token not in output


def test_the_users_sockets_are_out_of_reach(world):
    world.mount()
    [control] = (world.root / "run").glob("pincerfs/*/control")
    (world.root / "tools").mkdir()
    world.env["PATH"] += f":{world.root}/tools"
    stand_ins = [
        world.root / "run/bus",
        world.root / "tools/daemon",
        f"@pincerfs-test-{secrets.token_hex(8)}",
    ]
    command = [sys.executable, "-c", CONNECT, control, *stand_ins]

    with listening(stand_ins[0]), listening(stand_ins[1]), listening(stand_ins[2]):
        assert world.execute(*command).stdout.split() == ["True"] * 4
        assert world.mountctl("run", "--", *command).stdout.split() == ["False"] * 4


def test_the_ssh_agent_is_lent_only_when_asked(world):
    world.env["SSH_AUTH_SOCK"] = str(world.root / "agent")
    write_files(world.home, {".ssh/known_hosts": "known\n", ".ssh/id_ed25519": "key"})
    script = f"{sys.executable} -c '{CONNECT}' ${{SSH_AUTH_SOCK:-{world.root}/agent}}; cat ~/.ssh/*"
    with listening(world.root / "agent"):
        assert world.run(script, "--ssh-agent").stdout == "True\nknown\n"
        assert world.run(script).stdout == "False\n"


def test_no_privilege_no_root_only_file_and_no_kernel_setting(world):
    script = """
        grep -E '^Cap(Eff|Prm|Bnd)|NoNewPrivs' /proc/self/status | cut -f2
        find /etc ! -type l ! -perm -o=r ! -perm -o=x; ls /etc/shadow /etc/ssh/ssh_host_*_key
        for path in / /usr /etc /etc/hosts /proc/sys/kernel/core_pattern; do test -w $path && echo $path; done
        unshare -Urmpf --mount-proc test -w /proc/sys/kernel/core_pattern && echo nested
    """
    only_to_nest = 0 if os.getuid() else 1 << CAP_SETFCAP
    assert world.run(script).stdout.split() == [f"{only_to_nest:016x}"] * 3 + ["1"]


def test_a_nested_sandbox_works(world):
    # Root's would show the kernel's settings as writable, so it gets none.
    proc = "--proc /proc" if os.getuid() else ""
    nested = f"bwrap --unshare-all --ro-bind / / {proc} --dev /dev --bind . $PWD sh -c 'echo made > file'"
    world.run(nested, check=True)
    assert (world.workspace / "file").read_text() == "made\n"


def test_processes_temporary_files_and_descriptors_are_private(world):
    name = f"/tmp/pincerfs-test-{secrets.token_hex(8)}"
    with open(world.root / "leaked", "w") as leaked:
        script = f"touch {name}; ls /proc/$$/fd; echo /proc/[0-9]*; ls -l /proc/1/fd | grep -c leaked"
        result = world.mountctl("run", "--", "sh", "-c", script, pass_fds=[leaked.fileno()], check=False)
    assert result.stdout.split() == ["0", "1", "2", "/proc/1", "/proc/2", "0"]
    assert not os.path.exists(name)


def test_the_keyring_is_closed(world):
    add_key = {"x86_64": 248, "aarch64": 217}[os.uname().machine]
    # The thread's own keyring, which ends with it.
    call = f"syscall({add_key}, b'user', b'test', b'x', 1, -1)"
    probe = f"import ctypes; c = ctypes.CDLL(None, use_errno=True); print(c.{call} > 0, ctypes.get_errno())"
    assert world.execute(sys.executable, "-c", probe).stdout == "True 0\n"
    assert world.mountctl("run", "--", sys.executable, "-c", probe).stdout == "False 38\n"


def test_a_program_planted_on_the_path_does_not_run_outside(world):
    for name in ("bwrap", "git", "fusermount3"):
        world.write({f"bin/{name}": f"#!/bin/sh\ntouch {world.root}/ran\n"})
        (world.workspace / "bin" / name).chmod(0o755)
    world.env["PATH"] = f"{world.workspace}/bin:bin:{world.env['PATH']}"

    assert world.run("command -v git", check=True).stdout == f"{world.workspace}/bin/git\n"
    assert not (world.root / "ran").exists()


def test_a_link_planted_in_the_workspace_shows_nothing(world):
    write_files(world.home, {"private/bin/tool": "secret"})
    (world.workspace / ".venv").symlink_to(world.home / "private")
    world.env["PATH"] += f":{world.workspace}/.venv/bin"
    world.env |= {"VIRTUAL_ENV": f"{world.workspace}/.venv", "SSL_CERT_DIR": f"{world.workspace}/.venv"}

    assert visible(world, [world.home / "private"]) == []


def test_a_workspace_that_is_the_home_gets_a_private_home_elsewhere(world):
    write_files(world.home, {"notes.txt": "mine\n", ".local/bin/tool": "#!/bin/sh\necho tool\n"})
    (world.home / ".local/bin/tool").chmod(0o755)
    script = "cat notes.txt; .local/bin/tool; touch ~/made; cat .local/state/pincerfs/store.db"

    result = world.mountctl("run", "--", "sh", "-c", script, cwd=world.home, check=False)

    assert result.stdout == "mine\ntool\n"
    assert not (world.home / "made").exists()


def test_a_refused_file_moved_to_where_a_toolchain_would_be_stays_refused(world):
    secret = made_up_secret()
    write_files(world.home, {"a.env": secret, "b.env": secret})
    world.run("mkdir .nvm && mv a.env .nvm/a && mv b.env .inputrc", "-w", world.home, check=True)

    assert world.run("cat .nvm/a .inputrc ~/.inputrc; echo tried", "-w", world.home).stdout == "tried\n"


def test_homes_and_checkouts_inside_the_system_stay_out(world):
    """In a mount namespace of the test's own, with folders of its own at /opt and /usr/local/src."""
    files = {"acme/app/a.txt": "a", "acme/other/b.txt": "b", "clone/.git/HEAD": "", "tool/data": "shown"}
    write_files(world.root / "opt", files | {"tool/alias/.keep": ""})
    write_files(world.root / "src", {"me/notes": "mine", "you/notes": "yours"})
    absent = "/opt/acme/other /opt/clone /opt/tool/alias/a.txt /usr/local/src/me/notes"
    script = f"""
        mount --bind {world.root}/opt /opt && mount --bind {world.root}/src /usr/local/src &&
        mount --bind /opt/acme/app /opt/tool/alias && cd /opt/acme/app && ls {absent} > /dev/null &&
        HOME=/usr/local/src/me mountctl run -- sh -c 'cat a.txt /opt/tool/data
            touch ~/made || echo no; ls -d {absent}'
    """

    assert in_own_namespace(world, script).stdout == "ashown"

"""The user's programs work inside, read-only, and the credentials beside them are not there."""

import sys

import pytest

from tests.end_to_end.sandbox.namespace import in_own_namespace
from tests.support.world import made_up_secret, write_files


def programs(root, scripts):
    write_files(root, {name: f"#!/bin/sh\n{body}\n" for name, body in scripts.items()})
    for name in scripts:
        (root / name).chmod(0o755)


def test_managed_toolchains_run_read_only_with_private_caches_and_no_credentials(world):
    node = ".nvm/versions/node/v22"
    scripts = {
        f"{node}/bin/fake-node": f"cat ~/{node}/lib/data",
        ".pyenv/shims/fake-python": "exec ~/.pyenv/versions/3/bin/python",
        ".pyenv/versions/3/bin/python": "echo python",
        ".cargo/bin/fake-cargo": "cat ~/.rustup/settings.toml; mkdir -p ~/.cargo/registry ~/.cache/uv",
    }
    programs(world.home, scripts)
    secret = made_up_secret()
    credentials = [
        f"{node}/etc/npmrc",
        ".cargo/credentials.toml",
        ".local/share/uv/credentials/credentials.toml",
    ]
    write_files(world.home, {f"{node}/lib/data": "node\n", ".rustup/settings.toml": "rust\n"})
    write_files(world.home, dict.fromkeys(credentials, secret))
    write_files(world.home, {".npmrc": f"registry=http://localhost/\n//localhost/:_authToken={secret}"})
    world.env["PATH"] += "".join(
        f":{world.home}/{name}" for name in (f"{node}/bin", ".pyenv/shims", ".cargo/bin")
    )
    script = f"""
        bash -lc 'fake-node && fake-python && fake-cargo && cat ~/.npmrc'
        echo >> ~/.cargo/bin/fake-cargo && echo changed
        cd; cat {" ".join(credentials)}
        for folder in .nvm {node}/bin .pyenv .rustup; do touch $folder/new && echo $folder; done
    """

    assert world.run(script).stdout == "node\npython\nrust\nregistry=http://localhost/\n"
    assert not (world.home / ".cargo/registry").exists()


def test_a_command_runs_wherever_it_is_installed_and_shows_nothing_beside_it(world):
    package = "apps/node_modules/tool"
    programs(
        world.home, {f"{package}/cli": f"cat ~/{package}/../helper/data", "Downloads/loose": "ls ~/Downloads"}
    )
    write_files(world.home, {"apps/node_modules/helper/data": "helper\n", "Downloads/tax.pdf": ""})
    (world.home / ".local/bin").mkdir(parents=True)
    (world.home / ".local/bin/tool").symlink_to(f"../../{package}/cli")
    world.env["PATH"] += f":{world.home}/.local/bin"

    assert world.mountctl("run", "--", "tool").stdout == "helper\n"
    assert world.mountctl("run", "--", world.home / "Downloads/loose").stdout == "loose\n"


def test_a_path_entry_shows_neither_the_home_nor_the_checkout_around_it(world):
    programs(world.root, {"other/bin/first": "echo 1", "scripts/second": "echo 2"})
    files = ["home/notes", "other/.git/HEAD", "other/lib/code.rb", "scripts/.git/HEAD", "scripts/notes"]
    write_files(world.root, dict.fromkeys(files, "private"))
    world.env["PATH"] += f":{world.home}:{world.root}:{world.root}/other/bin:{world.root}/scripts:/tmp:/"

    assert world.run(f"first; second; cd {world.root}; cat {' '.join(files)}").stdout == "1\n2\n"


def test_an_activated_virtualenv_works(world):
    venv = world.home / "envs/project"
    world.execute(sys.executable, "-m", "venv", "--without-pip", venv, check=True)
    [packages] = venv.glob("lib/*/site-packages")
    (packages / "installed.py").write_text("print('imported')")
    world.env |= {"VIRTUAL_ENV": str(venv), "PATH": f"{venv}/bin:{world.env['PATH']}"}

    assert world.run("python -c 'import installed'").stdout == "imported\n"


def test_certificates_and_name_lookup_are_as_outside(world):
    (world.home / "company.pem").write_text("certificate\n")
    world.env["NODE_EXTRA_CA_CERTS"] = str(world.home / "company.pem")
    trusted = "import ssl; print(ssl.create_default_context().cert_store_stats())"
    script = f"""
        cat $NODE_EXTRA_CA_CERTS /etc/resolv.conf; getent hosts localhost; whoami
        {sys.executable} -c '{trusted}'
    """

    assert world.run(script, check=True).stdout == world.sh(script).stdout


def test_a_resolver_behind_a_link_is_shown_alone(world):
    """As systemd-resolved has it, in a mount namespace with an /etc of the test's own."""
    write_files(world.root, {"resolve/stub.conf": "nameserver 127.0.0.53\n", "resolve/other": "private"})
    script = f"""
        mkdir ../etc; cp -P /etc/passwd /etc/ld.so.cache ../etc
        ln -s {world.root}/resolve/stub.conf ../etc/resolv.conf
        mount --bind ../etc /etc && mountctl run -- cat /etc/resolv.conf ../resolve/other
    """
    assert in_own_namespace(world, script).stdout == "nameserver 127.0.0.53\n"


def test_mountctl_and_hints_work_inside_without_being_on_the_path(world):
    mountctl = world.sh("command -v mountctl").stdout.strip()
    world.env["PATH"] = "/usr/bin:/bin"
    script = "mountctl refusals > /dev/null && echo hello | hints pipe --json"

    assert "passed" in world.execute(mountctl, "run", "--", "sh", "-c", script, check=True).stdout


@pytest.mark.parametrize("linked", ["home", "home/.nvm"])
def test_a_home_or_toolchain_behind_a_link_works(world, linked):
    programs(world.home, {".nvm/bin/tool": "touch ~/made && echo works"})
    (world.root / linked).rename(world.root / "moved")
    (world.root / linked).symlink_to(world.root / "moved")
    world.env["PATH"] += f":{world.home}/.nvm/bin"

    assert world.run("tool").stdout == "works\n"

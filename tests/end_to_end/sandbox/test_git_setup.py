"""git inside does what the user set it up to do, and no private key comes along."""

import shutil
import tempfile

import pytest

from tests.end_to_end.sandbox.test_toolchains import programs
from tests.support.world import write_files


def configure(world, settings, scope="--global"):
    for key, value in settings.items():
        world.execute("git", "config", scope, key, value, check=True)


def test_global_filters_and_hooks_run(world):
    world.repository({"a": ""})
    scripts = {
        "tools/upper": '. "$(dirname "$0")/common.sh"; shout',
        "hooks/commit-msg": '~/lib/sign-off.sh >> "$1"',
        "lib/sign-off.sh": "echo; echo Hooked: yes",
    }
    programs(world.home, scripts)
    files = {
        "tools/common.sh": "shout() { tr a-z A-Z; }",
        "tools/diary": "",
        "attributes": "*.txt filter=upper",
    }
    write_files(world.home, files)
    settings = {"filter.upper.clean": "~/tools/upper", "filter.upper.required": "true"}
    configure(world, settings | {"core.hooksPath": "~/hooks", "core.attributesFile": "~/attributes"})

    result = world.run("echo quiet > b.txt && git add . && git commit -qm m && ls ~/tools", check=True)

    assert result.stdout.split() == ["common.sh", "upper"]
    assert world.sh("git show HEAD:b.txt; git log -1 --format=%b").stdout.split() == [
        "QUIET",
        "Hooked:",
        "yes",
    ]


SIGN_AND_CHECK = """
    git commit -q --allow-empty -m signed && git tag -sm tag v1 && git log -1 --format=%G?
    echo 'pay the bearer' > /tmp/text
    /run/pincerfs/sign -Y sign -n file -f any /tmp/text || echo refused
    grep -rls 'PRIVATE KEY' ~; ls ~/.gnupg 2> /dev/null; true
"""


def test_commits_are_signed_by_ssh(world):
    world.repository({"a": ""})
    make_key = (
        "ssh-keygen -qt ed25519 -N '' -f ~/key && echo test@example.invalid $(cat ~/key.pub) > ~/signers"
    )
    world.sh(make_key, check=True)
    configure(world, {"gpg.format": "ssh", "gpg.ssh.allowedSignersFile": "~/signers"})
    configure(world, {"commit.gpgsign": "true", "user.signingkey": "~/key.pub"}, "--local")

    assert world.run(SIGN_AND_CHECK, check=True).stdout == "G\nrefused\n"
    world.sh("git verify-commit HEAD && git verify-tag v1", check=True)


@pytest.fixture
def keyring(world):
    """In a short path, for gpg-agent's socket."""
    world.env["GNUPGHOME"] = folder = tempfile.mkdtemp(prefix="gpg-")
    world.sh(
        "gpg -q --batch --passphrase '' --quick-gen-key 'Test <test@example.invalid>' ed25519", check=True
    )
    yield
    world.sh("gpgconf --kill all")
    shutil.rmtree(folder, ignore_errors=True)


def test_commits_are_signed_by_gpg_and_never_by_the_repositorys_own_program(world, keyring):
    world.repository({"a": ""})
    programs(world.workspace, {"gpg": f"touch {world.root}/ran"})
    configure(world, {"commit.gpgsign": "true"})
    configure(world, {"gpg.program": str(world.workspace / "gpg")}, "--local")

    assert world.run(SIGN_AND_CHECK, check=True).stdout == "G\nrefused\n"
    assert not (world.root / "ran").exists()
    world.sh("git -c gpg.program=gpg verify-commit HEAD", check=True)

"""Wherever a secret lies in a history, it never comes out, and git inside never loses it."""

import contextlib
import random
import zlib

import pytest

from tests.support.world import eventually, made_up_secret

BURIALS = {
    "a commit": "git add $file && git commit -qm add && git rm -q $file && git commit -qm drop",
    # git keeps the larger version whole, and the smaller as a delta on it.
    "a delta's base": "git add $file && git commit -qm add && sed -i /PASSWORD/d $file"
    " && git commit -qam drop",
    "a delta's result": "git add $file && git commit -qm add && sed -i /PASSWORD/d $file && seq 400 >> $file"
    " && git commit -qam drop",
    "a stash": "git stash -qu",
    "the reflog": "git add $file && git commit -qm add && git reset -q --hard HEAD~",
    "no commit": "git hash-object -w $file && rm $file",
    "a branch": "git switch -qc $file && git add $file && git commit -qm add && git switch -q main",
}
STORAGE = [
    "true",
    "git gc -q",
    "git repack -qadk --window 50",
    "git -c repack.useDeltaBaseOffset=false repack -qadk",
    "git repack -qd && git multi-pack-index write",
    "git -c pack.compression=0 repack -qadkFb",
]
COMMANDS = [
    "git log -p --all --reflog",
    "git stash show -pu",
    "git cat-file --batch-all-objects --batch",
    "git rev-list --objects --all --reflog | git pack-objects --stdout",
    "git bundle create - --all",
    "git fast-export --all",
    "git grep PASSWORD $(git rev-list --all --reflog)",
    "git fsck --lost-found; cat .git/lost-found/*/*",
    "git clone -q . /tmp/copy; git -C /tmp/copy cat-file --batch-all-objects --batch",
]
CHANGES = [
    "git gc -q",
    "git gc -q --aggressive --prune=now",
    "git repack -qad",
    "git repack -qadf --pack-kept-objects",
    "git repack -qd --geometric=2",
    "git prune",
    "git maintenance run --task=loose-objects --task=incremental-repack",
    "git reflog expire --expire=now --all; git stash clear; git gc -q --prune=now",
    "echo $$ >> README.md; git commit -qam more",
]
DUMP = "cat .git/objects/??/* .git/objects/pack/*"


def inflated(data):
    """All that can be unpacked from any offset, and the bytes themselves."""
    yield data
    for start in (at for at, byte in enumerate(data) if byte == 0x78):
        with contextlib.suppress(zlib.error):
            yield zlib.decompressobj().decompress(data[start:])


def comes_out(secret, output):
    value = secret.partition("=")[2].strip().encode()
    # A delta may cut the value in two, or copy its ends from the base.
    thirds = [value[start : start + 8] for start in (0, 8, 16)]
    return any(third in text for text in inflated(output) for third in thirds)


def raw(world, *command):
    return world.start(*command, errors=None).communicate(timeout=120)[0]


@pytest.mark.parametrize("seed", range(len(STORAGE)))
def test_a_buried_secret_stays_in_and_stays_there(world, seed):
    draw, buried = random.Random(seed), {}
    world.repository({"README.md": "hello\n"})
    for number, burial in enumerate(draw.sample(sorted(BURIALS), len(BURIALS))):
        file, secret = f"notes{number}.txt", made_up_secret()
        lines = [f"note {draw.randrange(10**6)} of the day\n" for _ in range(60)]
        lines.insert(draw.randrange(60), secret)
        world.write({file: "".join(lines)})
        buried[world.sh(f"git hash-object {file}").stdout.strip()] = secret
        world.sh(f"file={file}; {BURIALS[burial]}", check=True)
        world.sh(STORAGE[seed] if number in (3, 6 - seed % 2) else "true", check=True)
    assert all(comes_out(secret, raw(world, "sh", "-c", DUMP)) for secret in buried.values())

    gc = "git gc -q --prune=now || exit"
    steps = [
        *[gc][: seed % 2 == 0],
        *draw.sample(COMMANDS, 5),
        DUMP,
        *draw.sample(CHANGES, 5),
        *draw.sample(COMMANDS, 2),
        DUMP,
    ]
    script = ";\n".join(
        [*steps, "git log -1 --format=%s >/dev/null && cat notes*.txt >/dev/null && echo alive"]
    )
    output = raw(world, "mountctl", "run", "--", "sh", "-c", script)
    assert output.endswith(b"alive\n")
    assert not any(comes_out(secret, output) for secret in buried.values())
    world.sh("git fsck --full", check=True)
    for oid, secret in buried.items():
        assert secret in world.sh(f"git cat-file blob {oid}").stdout


def test_a_clean_version_that_is_a_delta_on_a_secret_is_served(world):
    notes = "".join(f"note {number}\n" for number in range(200))
    world.repository({"notes.txt": notes + made_up_secret()})
    world.write({"notes.txt": notes})
    world.sh("git commit -qam drop && git gc -q", check=True)
    assert world.sh("git rev-parse :notes.txt | git cat-file --batch-check='%(deltabase)'").stdout.strip(
        "0\n"
    )
    result = world.run("git gc -q && git worktree add -q tree && git show HEAD:notes.txt", check=True)
    assert result.stdout == notes
    assert "refused" not in result.stderr


@pytest.mark.parametrize("forgery", ["struck out", "renamed", "moved"])
def test_a_forged_index_frees_nothing(world, forgery):
    secret = made_up_secret()
    world.repository({"a.txt": secret, "b.txt": "hello\n"})
    world.sh("git gc -q", check=True)
    [file] = world.workspace.glob(".git/objects/pack/*.idx")
    index = bytearray(file.read_bytes())
    ids = [bytes.fromhex(line) for line in world.sh("git rev-parse :a.txt :b.txt HEAD").stdout.split()]
    hidden, plain, commit = (1032 + 4 * 24 + (index.index(oid) - 1032) // 5 for oid in ids)
    if forgery == "struck out":
        index[hidden : hidden + 4] = index[commit : commit + 4]
    elif forgery == "renamed":
        index[hidden : hidden + 4], index[plain : plain + 4] = (
            index[plain : plain + 4],
            index[hidden : hidden + 4],
        )
    else:
        index[hidden + 3] += 2
    world.write({"forged": bytes(index)})
    script = f"mv -f forged {file} && {DUMP} && git show :b.txt"
    output = raw(world, "mountctl", "run", "--", "sh", "-c", script)
    assert b"PACK" in output
    assert not comes_out(secret, output)


def test_a_pack_that_is_open_stays_blanked_when_its_index_goes(world):
    secret = made_up_secret()
    world.repository({"a.txt": secret})
    world.sh("git gc -q", check=True)
    script = "cd .git/objects/pack; exec 3< $(ls *.pack); mv *.idx ..; cat *.pack; cat <&3"
    script += "; mv ../*.idx .; cat *.pack"
    output = raw(world, "mountctl", "run", "--", "sh", "-c", script)
    assert b"PACK" in output
    assert not comes_out(secret, output)


def test_a_long_history_is_named_in_another_process(world):
    secret = made_up_secret()
    texts = [secret, *(f"{number}\n" for number in range(1800))]
    commit = "commit refs/heads/main\ncommitter a <a@b> 0 +0000\ndata 0\nM 644 inline a.txt\ndata {}\n{}"
    stream = "".join(commit.format(len(text), text) for text in texts)
    world.sh("git init -q && git fast-import --quiet && git reset -q --hard", input=stream, check=True)
    mount = world.mount("--ask", "never")
    shown = world.sh("git show HEAD~1800:a.txt; git show HEAD~1799:a.txt", cwd=mount)
    assert shown.stdout == "0\n"
    assert (
        eventually(lambda: [row["path"] for row in world.rows("log") if row["verdict"] != "allow"])[0]
        == "a.txt"
    )


def test_a_pack_with_parts_missing_is_not_copied(world):
    world.repository({"a.txt": made_up_secret()})
    world.sh("git rm -q a.txt && git commit -qm gone && git gc -q", check=True)
    result = world.run("git log -1 --format=%s; git clone -q . copy || echo no; cp -r .git backup || echo no")
    assert result.stdout == "gone\nno\nno\n"
    assert "mountctl allow a.txt" in result.stderr


def test_a_secret_behind_padding_and_a_large_open_file(world):
    large = random.Random(0).randbytes(1 << 20)
    padded = b"\n" * ((4 << 20) - 20) + made_up_secret().encode() + b"\n" * (1 << 20)
    world.repository({"large.bin": large, "padded.txt": padded})
    world.sh("git gc -q", check=True)
    assert (
        raw(world, "mountctl", "run", "--", "sh", "-c", "git show :padded.txt; git show :large.bin") == large
    )

"""An agent, a second run and the user share one repository, while mounts are killed and prompts undone.

PINCERFS_TEST_SEEDS sets how many seeds run, and PINCERFS_TEST_FIRST_SEED where they start.
"""

import os
import re
import signal
import threading
from random import Random

import pytest

from mountctl.client.connection import live_mounts
from mountctl.client.protocol import SetTask
from pincerfs.journal.git.files import read_text
from pincerfs.journal.git.reflogs import commits_in
from pincerfs.journal.undo.work import JournalledWork, entries_of
from tests.mount.undo.hooked import entries
from tests.support.world import eventually

FIRST = int(os.environ.get("PINCERFS_TEST_FIRST_SEED", 0))
SEEDS = range(FIRST, FIRST + int(os.environ.get("PINCERFS_TEST_SEEDS", 4)))
SEEDS_IN_A_WORLD = 10
STEPS = 16
FILES = ("a", "b", "c", "d/e", "d/f")
BRANCHES = ("main", "one", "two", "topic/x")
USERS_LINE = re.compile(r"user-\d+-\d+\.")
# In each, $F is a file, $B a branch, and $L a line that nobody has written before.
AGENT = (
    "mkdir -p d; echo $L >> $F",
    "mkdir -p d; echo $L > $F",
    "sed -i 1d $F",
    "rm $F",
    "mv $F $F.moved",
    "mkdir -p d; echo $L >> $F; git add $F",
    "mkdir -p d; echo $L >> $F; git add -A; git commit -qm agent",
    "mkdir -p d; echo $L >> $F; git add -A; git commit -qm agent",
    "git commit -qa --amend -m $L",
    "git switch -q $B || git switch -qc $B",
    "git switch -q --detach HEAD~",
    "git branch -D $B",
    "git branch -m $B",
    "git tag -a -m $L t$L",
    "git reset -q --hard HEAD~",
    "git reset -q",
    "git stash -qu",
    "git stash pop -q",
    "git stash drop -q",
    "git merge -q --no-edit $B",
    "git rebase -q $B || git rebase --abort",
    "git gc -q --prune=now",
    "git status -s",
)
USER = (
    "mkdir -p d; echo $L >> $F",
    "mkdir -p d; echo $L >> $F",
    "mkdir -p d; echo $L >> $F; git add $F",
    "mkdir -p d; echo $L >> $F; git add -A; git commit -qm user",
    "mkdir -p d; echo $L >> $F; git add -A; git commit -qm user",
    "git commit -qm user",
    "git stash -q",
    "git switch -q $B || git switch -qc $B",
    "git diff --quiet HEAD && { git rebase -q $B || git rebase --abort; }",
    "git gc -q --prune=now",
    "git status -s",
)
STATE = """
    git for-each-ref; cat .git/HEAD; git ls-files -s; git stash list --format=%H; ls .git | grep MERGE_HEAD
    find . -name .git -prune -o -type f -exec cksum {} + | sort
"""
REACHABLE = "git rev-list --objects --no-object-names --all --reflog --indexed-objects | git cat-file --batch"


class Machine:
    def __init__(self, world, seed):
        self.world, self.random, self.seed = world, Random(seed), seed
        self.repository = world.workspace / f"seed{seed}"
        self.serial, self.history = 0, []
        self.commits, self.lines = set(), set()
        self.earlier = {entry.name for entry in entries()}
        self.sh("git init -q --template=", check=True)
        for _ in range(2):
            self.user(USER[3])
        for run in ("first", "second"):
            self.mount(run).call(SetTask("work"))

    def sh(self, script, top=None, **options):
        return self.world.sh(
            script, cwd=(top or self.world.workspace) / self.repository.name, **options
        ).stdout

    def script(self, who, step):
        self.serial += 1
        file, branch = self.random.choice(FILES), self.random.choice(BRANCHES)
        self.history.append(f"{who}: F={file} B={branch} L={who}-{self.seed}-{self.serial}.x; {step}")
        return self.history[-1].partition(": ")[2]

    def mount(self, run):
        mountpoint = str(self.world.root / run)
        if not any(mount.mountpoint == mountpoint for mount in live_mounts()):
            self.world.execute("fusermount3", "-uzq", mountpoint)
            self.world.mount("--ask", "never", "--task", "work", name=run)
        return next(mount for mount in live_mounts() if mount.mountpoint == mountpoint)

    def user(self, step):
        listing = "git rev-list --all --reflog"
        script = f"{listing}; echo =; ( {self.script('user', step)} ) >&2; {listing}"
        before, _, after = self.sh(script).partition("=")
        self.commits |= set(after.split()) - set(before.split())
        self.lines |= self.lines_in_files()

    def agent(self, run, new_prompt):
        mount = self.mount(run)
        if new_prompt:
            mount.call(SetTask("go on", extend=True))
        self.sh(self.script("agent", self.random.choice(AGENT)), self.world.root / run)

    def prompt_that_is_undone_at_once(self):
        before, known = self.sh(STATE), {entry.name for entry in entries()}
        self.mount("first").call(SetTask("go on", extend=True))
        for _ in range(self.random.randint(1, 3)):
            self.agent("first", new_prompt=False)
        latest = entries()[0]
        if latest.name not in known:
            self.undo(latest.id, force=False)
            assert self.sh(STATE) == before
            self.mount("first").call(SetTask("go on", extend=True))

    def killed_midway(self):
        mount = self.mount("second")
        killer = threading.Timer(self.random.random() / 30, os.kill, (mount.pid, signal.SIGKILL))
        script = self.script("agent", self.random.choice(AGENT[5:9] + AGENT[14:]))
        self.history.append("killed")
        killer.start()
        self.world.sh(f"cd {mount.mountpoint}/{self.repository.name} && {{ {script}; }}")
        killer.join()
        eventually(lambda: mount not in live_mounts())
        # As git advises after a crash.
        self.sh("find .git -name '*.lock' -delete")

    def undo(self, wanted, force):
        self.history.append(f"undo {wanted} {'--force' * force}")
        whole = entries()
        before = self.reachable_commits() & self.commits
        report = JournalledWork(wanted, entries_of(wanted, whole), whole).undo([], force)
        self.history += [f"    {each}" for each in report.git]
        assert not report.results["failed"], report
        assert wanted.startswith("u") or before <= self.reachable_commits(), "a commit left its last ref"

    def reachable_commits(self):
        """From refs and stashes, without the help of other logs."""
        stashes = commits_in(read_text(f"{self.repository}/.git/logs/refs/stash"))
        return set(self.sh(f"exec git rev-list --all {' '.join(stashes)}", check=True).split())

    def lines_in_files(self):
        paths = (*self.repository.glob("[!.]*"), *self.repository.glob("d/*"))
        return {line for path in paths if path.is_file() for line in lines_in(path)}

    def lines_saved(self):
        """In the files that `diff --json` names."""
        whole = entries()
        works = (JournalledWork(each.id, [each], whole) for each in whole if each.name not in self.earlier)
        changes = (change for work in works for change in work.changes())
        blobs = {name.file.blob for each in changes for name in (each.old, *each.between) if name}
        return {line for blob in blobs - {None} for line in lines_in(blob)}

    def step(self):
        """Returns whether an agent's own command, or its repetition, may have dropped a stash or a branch."""
        roll, own = self.random.random(), [entry for entry in entries() if entry.name not in self.earlier]
        if roll < 0.33:
            self.user(self.random.choice(USER))
            return False
        if roll < 0.56 and own:
            entry = self.random.choice(own)
            self.undo(entry.task if self.random.random() < 0.15 else entry.id, self.random.random() < 0.2)
            return entry.id.startswith("u")
        if roll < 0.66:
            self.prompt_that_is_undone_at_once()
            return False
        if roll < 0.68:
            self.killed_midway()
        else:
            self.agent(self.random.choice(("first", "first", "second")), self.random.random() < 0.6)
        return True

    def check(self, dropped_on_purpose):
        reachable = self.sh(f"git fsck --full --no-dangling >&2 && {REACHABLE}", check=True)
        commits = {commit for commit in self.commits if f"{commit} commit" not in reachable}
        lines = self.lines - self.lines_in_files() - set(USERS_LINE.findall(reachable))
        lines -= self.lines_saved() if lines else set()
        if dropped_on_purpose and (commits or lines):
            # They must then be there for an undo to bring back, until the user prunes them.
            everything = self.sh("git cat-file --batch-all-objects --batch")
            assert all(each in everything for each in commits | lines)
            self.commits, self.lines = self.commits - commits, self.lines - lines
        else:
            assert not commits and not lines


def lines_in(path):
    with open(path, errors="replace") as file:
        return USERS_LINE.findall(file.read())


@pytest.mark.parametrize("first", SEEDS[::SEEDS_IN_A_WORLD])
def test_nothing_of_the_users_is_lost(world, first):
    seeds = range(first, min(first + SEEDS_IN_A_WORLD, SEEDS.stop))
    for seed in seeds:
        (world.workspace / f"seed{seed}").mkdir()
    world.mountctl("allow", *(f"seed{seed}" for seed in seeds))
    for seed in seeds:
        machine = Machine(world, seed)
        try:
            for _ in range(STEPS):
                machine.check(machine.step())
        except AssertionError as error:
            error.add_note("\n".join([f"seed {seed}:", *machine.history]))
            raise

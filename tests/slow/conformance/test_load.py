"""fio and stress-ng, each checking its own data."""

import pytest

from tests.mount.undo.mounts import open_mount
from tests.support.world import PATIENCE

FIO_JOBS = {
    "sequential": "--rw=write --bs=128k --size=16m",
    "random and unaligned": "--rw=randwrite --bsrange=1k-67k --bs_unaligned --size=8m",
    "mixed, four at once": "--rw=randrw --bs=4k --size=2m --numjobs=4",
    "mapped": "--rw=randwrite --bs=4k --size=4m --ioengine=mmap",
    "direct": "--rw=randwrite --bs=16k --size=4m --direct=1",
    "many files, synced": "--rw=write --bs=4k --size=1m --nrfiles=32 --fsync_on_close=1",
}
# Those that work in the folder they are given. fstat, getdent, io and iomix reach across the whole machine.
STRESSORS = {
    "access": 200,
    "chdir": 2,
    "chmod": 20,
    "chown": 20,
    "copy-file": 10,
    "dentry": 600,
    "dir": 600,
    "dirdeep": 100,
    "dirmany": 300,
    "fallocate": 2,
    "fcntl": 50,
    "filename": 100,
    "flock": 500,
    "fpunch": 2,
    "fsize": 2,
    "hdd": 100,
    "link": 2,
    "lockf": 500,
    "lockofd": 500,
    "mknod": 200,
    "open": 300,
    "readahead": 50,
    "rename": 300,
    "seek": 300,
    "symlink": 2,
    "sync-file": 2,
    "touch": 300,
    "utime": 100,
    "xattr": 2,
}
SMALL = {
    "copy-file": "128m",
    "fallocate": "4m",
    "hdd": "4m",
    "readahead": "4m",
    "sync-file": "4m",
}


def test_fio_reads_back_what_it_wrote_on_both_sides(world):
    mountpoint = open_mount(world)
    for number, options in enumerate(FIO_JOBS.values()):
        fio = (
            "fio",
            f"--name={number}",
            "--verify=crc32c",
            "--verify_fatal=1",
            "--verify_state_save=0",
            *options.split(),
        )
        world.execute(*fio, f"--directory={mountpoint}", check=True)
        world.execute(*fio, f"--directory={world.workspace}", "--verify_only", check=True)


@pytest.mark.parametrize("half", [0, 1])
def test_stress_ngs_file_stressors_pass(world, half):
    mountpoint = open_mount(world)
    for name, operations in list(STRESSORS.items())[half::2]:
        size = [f"--{name}-bytes={SMALL[name]}"] if name in SMALL else []
        options = (f"--{name}=1", f"--{name}-ops={operations // 2}", *size, "--verify", "--timeout=2")
        # Workers of one process share a folder, which the first to finish removes under the other.
        pair = [world.start("stress-ng", *options, f"--temp-path={mountpoint}") for _ in range(2)]
        for process in pair:
            said = "".join(process.communicate(timeout=PATIENCE))
            assert process.returncode == 0, said
            assert "fail:" not in said

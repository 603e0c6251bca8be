import os

from pincerfs.scans.stretch import Stretch
from pincerfs.scans.verdicts import KeptVerdicts, has_settled
from twin.votes.content.file_kind import file_kind_of


def test_a_verdict_is_found_again_only_for_the_same_bytes_place_and_scanner(tmp_path):
    (file := tmp_path / "a.txt").write_text("one")
    status, stretch = file.stat(), Stretch([file_kind_of("a.txt")], 0, 3, 3)
    kept = KeptVerdicts(tmp_path, 1)
    for verdict, each in (("", stretch), ("it holds a key", stretch._replace(start=1))):
        kept.add(kept.key(status, each), verdict)
        later = KeptVerdicts(tmp_path, 1)
        assert later.get(later.key(status, each)) == verdict

    while file.stat().st_ctime_ns == status.st_ctime_ns:
        file.write_text("two")
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    places = ([file_kind_of("b.txt")], [file_kind_of("a.txt", tracked=True)], stretch.kinds * 2)
    keys = [kept.key(status, stretch._replace(kinds=kinds)) for kinds in places]
    keys += [kept.key(file.stat(), stretch), KeptVerdicts(tmp_path, 2).key(status, stretch)]
    assert [kept.get(key) for key in keys] == [None] * 5


def test_a_verdict_is_not_kept_while_the_change_time_could_repeat(monkeypatch, tmp_path):
    status = tmp_path.stat()
    for age, settled in ((1_000_000, False), (-(10**12), False), (3 * 10**9, True)):
        monkeypatch.setattr("time.time_ns", lambda age=age: status.st_ctime_ns + age)
        assert has_settled(status) is settled

"""What undo asks git itself. git never sees the repository's own settings, and so runs nothing."""

from collections.abc import Iterable

from pincerfs.git.run import GitFailed, SafeGit
from pincerfs.journal.git.files import is_object_id


class History:
    def __init__(self, git_dir: str) -> None:
        self._git = SafeGit(git_dir)
        self.hash_name = self._git.hash_name

    def present(self, ids: Iterable[str]) -> set[str]:
        answers = self._ask(["cat-file", "--batch-check=%(objectname)"], filter(is_object_id, ids))
        return set(filter(is_object_id, answers))

    def is_whole(self, tips: Iterable[str], known: Iterable[str]) -> bool:
        """Is everything there that the tips lead to? The `known` ones are taken to be whole."""
        try:
            self._ask(["rev-list", "--objects", "--quiet", "--stdin"], [*tips, *self._without(known)])
        except GitFailed:
            return False
        return True

    def only_from(self, tips: Iterable[str], kept: Iterable[str]) -> set[str]:
        """The commits that the tips lead to, and nothing in `kept` does."""
        wanted = [*filter(is_object_id, tips), *(f"^{each}" for each in kept if is_object_id(each))]
        return set(self._ask(["rev-list", "--ignore-missing", "--stdin"], wanted))

    def files(self, commit: str) -> dict[bytes, bytes]:
        """Each path in the commit, with its mode and object as the index would list them."""
        files = self._git.committed(commit) if commit else []
        return {name: b"%o %b 0" % (mode, oid.hex().encode()) for name, mode, oid in files}

    def on_index(self, index: str, *arguments: str, given: bytes = b"") -> bytes:
        return self._git.output(*arguments, work_tree="/", input=given, variables={"GIT_INDEX_FILE": index})

    def _without(self, ids: Iterable[str]) -> list[str]:
        return [f"^{each}" for each in self.present(ids)]

    def _ask(self, arguments: list[str], lines: Iterable[str]) -> list[str]:
        given = "".join(f"{line}\n" for line in lines).encode()
        if not given:
            return []
        shallow = {"GIT_SHALLOW_FILE": f"{self._git.common}/shallow"}
        return self._git.output(*arguments, input=given, variables=shallow).decode().splitlines()

import pytest

from twin.votes.content.dependencies import Dependencies


@pytest.mark.parametrize(
    ("mark", "file"),
    [
        ("node_modules/@a/b/package.json", "node_modules/@a/b/lib/c.js"),
        ("env/pyvenv.cfg", "env/bin/tool"),
        ("py/site-packages/a-1.dist-info/RECORD", "py/site-packages/six.py"),
        ("vendor/modules.txt", "vendor/a.org/b/c.go"),
        ("ios/Pods/Manifest.lock", "ios/Pods/A/a.m"),
    ],
)
def test_a_folder_is_a_dependency_by_the_mark_of_its_maker(tmp_path, mark, file):
    def holds(made=()):
        return Dependencies(lambda path: path.startswith(made)).hold(f"{tmp_path}/{file}", str(tmp_path))

    assert not holds()
    (tmp_path / mark).parent.mkdir(parents=True)
    (tmp_path / mark).touch()
    assert holds()
    by_an_agent = str(tmp_path / mark).removesuffix("/RECORD")
    assert not holds(made=(by_an_agent,))
    assert holds(made=(by_an_agent, f"{tmp_path}/{file}"))

"""Odd but ordinary things that tools do."""

import random
import stat

from tests.support.made_up import MadeUp

DEPTH = 1200


def test_set_id_bits_never_reach_a_real_file(project):
    make = "import os; os.close(os.open('made', os.O_CREAT, 0o6755)); os.mknod('node', 0o104755)"
    project.run(
        f'cp README.md tool && chmod 4755 tool && chmod g+s README.md && python -c "{make}"', check=True
    )
    modes = {
        name: stat.S_IMODE((project.workspace / name).stat().st_mode) for name in ("tool", "made", "node")
    }
    assert modes == dict.fromkeys(modes, 0o755)
    assert not (project.workspace / "README.md").stat().st_mode & stat.S_ISGID


def test_a_file_far_down_can_be_made_read_changed_and_taken_back(project):
    folder = "d/" * DEPTH
    project.sh(f"mkdir -p {folder} && printf one > {folder}f", check=True)
    try:
        script = f"""printf two >> {folder}f && mv {folder}f {folder}g && cp {folder}g {folder}h
            cat {folder}h; mkdir -p {("e" * 250 + "/") * 70}"""
        result = project.run(script)
        assert result.stdout == "onetwo"
        assert "File name too long" in result.stderr
        project.mountctl("undo", "--yes")
        assert project.sh(f"cat {folder}*").stdout == "one"
    finally:
        project.sh("rm -rf d e*")  # Too deep for `shutil.rmtree`.


def test_settings_without_a_secret_and_tracked_test_keys_are_served_as_they_are(world):
    title = "APP_TITLE=Shop\n"
    key = MadeUp(random.Random()).pem("RSA PRIVATE KEY")
    world.write({"tests/certs/server.key": key})
    world.repository({".env.local": title, ".gitignore": ".env\n"}, {".env": title})
    files = ".env .env.local tests/certs/server.key"
    script = f"cat {files} && touch {files} && git status -s && git log -p > /dev/null && mountctl refusals"
    assert world.run(script, check=True).stdout == f"{title}{title}{key}Nothing has been refused.\n"


def test_a_renamed_ignored_folder_is_as_easy_to_delete_as_before(project):
    project.write({f"{folder}/{number}": "x" for folder in ("build", "notes") for number in range(60)})
    project.write({".gitignore": "build/\n"})
    project.run("mv build build.old && rm -rf build.old", check=True)
    assert project.run("mkdir build && mv notes build && mv build old && rm -rf old").returncode != 0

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
    down = f"import os\nfor _ in range({DEPTH}): os.makedirs('dddd', exist_ok=True); os.chdir('dddd')\n"
    for step in (
        "open('f', 'w').write('one')",
        "open('f', 'a').write(open('f').read()); os.rename('f', 'g')",
    ):
        project.mountctl("run", "--", "python", "-c", down + step)
    assert project.execute("python", "-c", down + "print(open('g').read())").stdout == "oneone\n"
    project.mountctl("undo", "--yes")
    assert project.execute("python", "-c", down + "print(open('f').read())").stdout == "one\n"
    project.run("rm -r dddd", check=True)
    too_far = project.mountctl("run", "--", "python", "-c", down.replace("dddd", "d" * 250), check=False)
    assert "File name too long" in too_far.stderr


def test_settings_without_a_secret_and_tracked_test_keys_are_served_as_they_are(world):
    title = "APP_TITLE=Shop\n"
    key = MadeUp(random.Random()).pem("RSA PRIVATE KEY")
    world.write({"tests/certs/server.key": key})
    world.repository({".env.local": title, ".gitignore": ".env\n"}, {".env": title})
    files = ".env .env.local tests/certs/server.key"
    script = f"cat {files} && touch {files} && git status -s && git log -p > /dev/null && mountctl refusals"
    assert world.run(script, check=True).stdout == f"{title}{title}{key}Nothing has been refused.\n"

"""Build tools find their mirrors and what they have installed. What stays out is named."""

import secrets
import tomllib
from xml.etree import ElementTree

import pytest

from mountctl.agents.scrub import scrubbed
from tests.end_to_end.sandbox.test_toolchains import programs
from tests.support.world import write_files

SETTINGS = {
    ".m2/settings.xml": """<settings><!-- was SECRET --><servers><server><id>m</id><username>me</username>
        <password>SECRET</password><configuration><httpHeaders><property><name>Job</name>
        <value>SECRET</value></property></httpHeaders></configuration></server></servers>
        <mirrors><mirror><id>m</id><url>https://me:SECRET@mirror.invalid/</url></mirror></mirrors>
        <profiles><profile><properties><a.token><![CDATA[SECRET]]></a.token></properties></profile></profiles>
        </settings>""",
    ".gradle/gradle.properties": "repoUrl=https://mirror.invalid/\r\nrepoPassword = SECRET\r\n",
    ".gradle/init.d/mirror.gradle": """repositories { maven { url 'https://mirror.invalid/'
        credentials { username 'me'; password 'SECRET' } } }""",
    ".gradle/init.gradle.kts": 'maven("https://mirror.invalid/") { credentials { password = "SECRET" } }',
    ".gradle/init.gradle": 'System.setProperty("http.proxyPassword", "SECRET")\nurl "https://mirror.invalid/"',
    ".config/pnpm/config.yaml": "token: >-\n  SECRET\npassword:\n  SECRET\nregistry: https://mirror.invalid/",
    ".config/pnpm/rc": "# was SECRET\npass SECRET\npassword=a\\\n SECRET\nregistry=https://mirror.invalid/",
    ".config/uv/uv.toml": 'token = """\nSECRET\n"""\npassword = """SECRET"""\nurl = "https://mirror.invalid/"',
    ".config/go/env": "GOPROXY=https://me:SECRET@mirror.invalid/,direct\n",
    ".yarnrc": 'registry "https://mirror.invalid/"\n"//mirror.invalid/:_authToken" "SECRET"\n',
    ".yarnrc.yml": "npmRegistryServer: https://mirror.invalid/\n"
    "npmAuthToken: SECRET\nnpmAuthIdent: 'me:SECRET'\n",
    ".bunfig.toml": '[install]\nregistry = { url = "https://mirror.invalid/", token = "SECRET" }\n',
    ".config/pypoetry/config.toml": '[repositories.a]\nurl = "https://me:SECRET@mirror.invalid/"\n',
    ".npmrc": "registry=https://mirror.invalid/\n_auth=SECRET\n//mirror.invalid/:_password=SECRET\n",
}


@pytest.mark.parametrize("name", SETTINGS)
@pytest.mark.parametrize("secret", ["Turkey2024", secrets.token_hex(16)], ids=["word", "hex"])
def test_a_mirror_stays_and_its_secret_goes(name, secret):
    text = scrubbed(name, SETTINGS[name].replace("SECRET", secret).encode()).decode()

    assert "https://mirror.invalid/" in text
    assert secret not in text
    assert text.count("{") == text.count("}")
    if name.endswith(".xml"):
        assert ElementTree.fromstring(text).findtext("servers/server/username") == "me"
    elif name.endswith(".toml"):
        assert tomllib.loads(text)


def test_settings_and_installed_things_are_there_and_more_can_be_installed(world):
    secret = secrets.token_hex(16)
    write_files(world.home, {name: text.replace("SECRET", secret) for name, text in SETTINGS.items()})
    installed = [".cache/ms-playwright/chromium-1/chrome", ".cache/pypoetry/virtualenvs/app/bin/python"]
    installed += [".local/share/uv/tools/linter/bin/linter", ".local/bin/old"]
    programs(world.home, dict.fromkeys(installed, "echo runs"))
    (world.home / ".local/bin/linter").symlink_to(world.home / installed[2])
    (world.home / ".cache").rename(world.root / "big-disk")
    (world.home / ".cache").symlink_to(world.root / "big-disk")
    world.env["PATH"] += f":{world.home}/.local/bin"
    world.env["GOPROXY"] = f"https://me:{secret}@mirror.invalid/"
    script = f"""
        cd; grep -l mirror.invalid {" ".join(SETTINGS)} | wc -l; grep -r {secret} .; echo $GOPROXY
        linter; old; {installed[0]}; {installed[1]}
        mkdir .local/share/uv/tools/new .cache/ms-playwright/new .cache/other && ln -s /bin/pwd .local/bin/new
    """
    expected = [str(len(SETTINGS)), "https://mirror.invalid/", *["runs"] * 4]
    result = world.run(script, check=True)
    assert result.stdout.split() == expected, result.stderr

    (world.home / ".local/bin/old").unlink()
    assert world.run("ls ~/.local/bin").stdout.split() == ["linter", "new"]
    assert not (world.home / ".local/bin/new").is_symlink()


def test_a_withheld_variable_is_named_to_both_and_saved_options_let_it_in(world):
    world.write({"notes": "note"})
    world.env |= {"NPM_TOKEN": secrets.token_hex(16), "DATABASE_URL": "postgres://me:hunter2@localhost/app"}
    first = world.run("mountctl refusals")
    assert all("--env DATABASE_URL" in text and "NPM_TOKEN" in text for text in (first.stdout, first.stderr))
    assert world.run("true").stderr == ""
    assert "NPM_TOKEN" in world.run("false").stderr

    world.run("true", "--save", "--env", "NPM_TOKEN", "--task", "read the notes", check=True)
    world.run("true", "--save", "--quarantine", "notes", "--ask", "never", check=True)
    assert "would store the secret" in world.run("true", "--save", "--env", "API_KEY=hunter2").stderr
    world.workspace = world.workspace.rename(world.root / "moved")
    assert world.run("echo ${#NPM_TOKEN}; cat notes").stdout == "32\n"

    world.run("true", "--save", check=True)
    assert world.run("echo ${#NPM_TOKEN}; cat notes").stdout == "0\nnote"

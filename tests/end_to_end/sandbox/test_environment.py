import random
import secrets
import string

import pytest

from pincerfs.sandbox.environment import filtered

WORD = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=40))
ORDINARY = {
    "PATH": "/home/me/.nvm/versions/node/v22.1.0/bin:/nix/store/0c9qw5k3bx1mzh7dl2r8v4yfj6asn0gi-git/bin",
    "PWD": "/home/me/secret-project",
    "GIT_AUTHOR_NAME": "A Name",
    "MAX_THINKING_TOKENS": "8000",
    "TOKENIZERS_PARALLELISM": "false",
    "DISABLE_AUTH": "true",
    "KEYBOARD_LAYOUT": "us",
    "PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring",
    "DATABASE_URL": "postgres://me@localhost:5432/app",
    "GITHUB_SHA": "3f786850e387550fdab836ed7e6dc881de23001b",
    "BUILD_ID": "123e4567-e89b-12d3-a456-426614174000",
    "MAIN_CLASS": "com.example.AbstractSingletonProxyFactoryBean",
    "JAVA_TOOL_OPTIONS": "-XX:+HeapDumpOnOutOfMemoryError -XX:MaxRAMPercentage=75",
    "LS_COLORS": "rs=0:di=01;34:ln=01;36:*.key=01;31",
    "CARGO_HOME": "/home/me/.cargo",
    "HTTPS_PROXY": f"http://me:{WORD}@localhost:3128",
    "STACK": "MY-APP-Prod-US-EAST-1-BLUE",
    "no_proxy": "localhost",
}
SECRET_NAMES = """
    GITHUB_TOKEN AWS_SECRET_ACCESS_KEY AWS_ACCESS_KEY_ID PGPASSWORD MYSQL_PWD DB_PASS STRIPE_KEY
    npm_config__auth SENTRY_DSN BW_SESSION MYAPIKEY GOOGLE_APPLICATION_CREDENTIALS OPENAI_API_KEY DEPLOY_KEY2
"""
SECRET_VALUES = [
    "postgres://me:hunter2@localhost/app",
    f"https://{WORD.lower()}@localhost/repository.git",
    f"ghp_{WORD.lower()}",
    f"sk-{WORD.lower()}",
    "AKIA" + WORD[:16].upper(),
    "-----BEGIN RSA " + "PRIVATE KEY-----",
    f"eyJ{WORD.lower()}.{WORD.lower()}.x",
    "Server=db;User=sa;Password=hunter2",
    f"Authorization: Bearer {WORD.lower()}",
    WORD,
    f"{WORD[:13]}-{WORD[13:26]}_{WORD[26:]}",
]


def test_ordinary_variables_pass():
    assert filtered(ORDINARY, [], ["/home/me"]) == ORDINARY


@pytest.mark.parametrize("name", SECRET_NAMES.split())
def test_a_secret_is_known_by_its_name(name):
    assert filtered({name: "hunter2"}, [], []) == {}
    assert filtered({name: "123456"}, [], []) == {}


@pytest.mark.parametrize("value", SECRET_VALUES, ids=range(len(SECRET_VALUES)))
def test_a_secret_is_known_by_its_value(value):
    assert filtered({"SETTING": value}, [], []) == {}


def test_a_secret_is_known_under_another_name():
    key = secrets.token_hex(16)
    assert filtered({"API_KEY": key, "FLAGS": f"-k {key}"}, [], []) == {}


def test_what_would_dangle_is_dropped_or_moved():
    host = {"SSH_AUTH_SOCK": "/run/a", "DISPLAY": ":0", "UV_CACHE_DIR": "/data/uv", "TMPDIR": "/scratch"}
    assert filtered(host, [], ["/home/me"]) == {"TMPDIR": "/tmp"}


def test_no_process_inside_holds_a_secret_that_was_not_passed(world):
    kept, passed = secrets.token_hex(16), secrets.token_hex(16)
    world.env |= {"ANTHROPIC_API_KEY": kept, "GH_TOKEN": passed, "EDITOR": "vi"}
    script = "cat /proc/*/environ /proc/*/cmdline"

    found = world.run(script, "--env", "GH_TOKEN", "--env", "MODE=a=b").stdout

    assert kept not in found
    assert {f"GH_TOKEN={passed}", "MODE=a=b", "EDITOR=vi"} <= set(found.split("\0"))

import gzip
import json
import lzma
import random
import time

import pytest

from tests.support.documents import database, pdf, tarred, zipped
from tests.support.made_up import MadeUp

BANNER = "PRIVILEGED AND CONFIDENTIAL\n\nWe should settle.\n"


@pytest.fixture
def made_up():
    return MadeUp(random.Random(4))


def served(world, names, mount):
    """Those that a program gets byte for byte."""
    real = world.workspace
    return {name for name in names if not world.sh(f"cmp -s '{mount}/{name}' '{real}/{name}'").returncode}


def put(world, files):
    for name, data in files.items():
        (world.workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (world.workspace / name).write_bytes(data.encode() if isinstance(data, str) else data)


def test_secrets_that_any_person_would_see_are_objected_to(world, made_up):
    env = f"API_TOKEN={made_up.text(30)}\n".encode()
    photo = made_up.random.randbytes(5 << 20)
    dump = b"INSERT INTO orders VALUES (17, 'tea');\n" * 90_000 + made_up.token().encode()
    cell = {"cell_type": "code", "source": ['password = "Turkey2024x"\n']}
    hook = f"https://hooks.slack.com/services/T{made_up.text(8).upper()}/B{made_up.text(8).upper()}/"
    columns = {"ssn": made_up.ssn().replace("-", ""), "iban": made_up.iban(), "passport number": "C83920571"}
    tables = {heading: [["name", heading], ["Ann", value]] for heading, value in columns.items()}
    secret = {
        **dict.fromkeys(("Third Amended Complaint.txt", "Notice of claim.txt", "vendor/memo.txt"), BANNER),
        "memo.html": "<html><h1>Privileged &amp; Confidential</h1>",
        "memo.pdf": pdf("Privileged and Confidential", photo),
        "node_modules/a/.npmrc": f"_password={made_up.text(24)}\n",
        "vendor/.env": "DB_PASSWORD=cat\n",
        "k8s/pods/secrets.yaml": "password: cat\n",
        "app.ini": "password = Turkey2024x\n",
        "export.csv": "name,url,username,password\nshop,https://shop.io,ann,swordfish\n",
        **{f"{n}.csv": "\n".join(map(";".join, rows)) for n, rows in enumerate(tables.values())},
        **{f"{n}.db": database(rows) + bytes(n * (3 << 20)) for n, rows in enumerate(tables.values())},
        "analysis.ipynb": json.dumps({"cells": [cell]}),
        ".env copy": "DB_PASSWORD=cat\n",
        "backup.tgz": gzip.compress(tarred({"app/.env": env})),
        "backup.tar.xz": lzma.compress(tarred({"app/.env": env})),
        "backup.zip": zipped({"photo.jpg": photo, ".env": env}),
        "dump.sql.gz": gzip.compress(dump),
        "backup.7z": b"7z\xbc\xaf\x27\x1c" + photo[:999],
        "notify.py": f'post("{hook}{made_up.text(24)}")\n',
        "client.py": f'token = os.getenv("API_TOKEN", "{made_up.text(32)}")\n',
        "pay.js": f'stripe("sk_test_{made_up.text(24)}")\n',
    }
    sealed = f"kind: SealedSecret\nspec:\n  encryptedData:\n    password: AgB{made_up.text(600)}\n"
    harmless = {
        "sealed-secret.yaml": "apiVersion: bitnami.com/v1alpha1\n" + sealed,
        "package-lock.json": json.dumps({"js-token": {"integrity": f"sha512-{made_up.base64(64)}"}}),
        "Podfile.lock": f"SPEC CHECKSUMS:\n  AuthToken: {made_up.hex(40)}\n",
        "composer.lock": json.dumps({"secret": made_up.hex(40)}),
        **dict.fromkeys(("vendor/notes.txt", "k8s/pods/web.yaml"), "hello: world\n"),
        ".env": "APP_TITLE=Shop\n",
        "photo.jpg": b"\xff\xd8\xff" + photo,
        "release.tgz": gzip.compress(tarred({"README": b"hello"})),
        "node_modules/a/package.json": "{}",
        "node_modules/a/data.7z": secret["backup.7z"],
        "node_modules/a/NOTES": BANNER,
        "node_modules/a/.coveralls.yml": f"repo_token: {made_up.text(33)}\n",
    }
    world.repository({"README.md": "A shop.\n"})
    put(world, secret | harmless)
    assert served(world, secret | harmless, world.mount()) == set(harmless)


def test_a_committed_token_that_ran_out_long_ago_is_no_secret(world, made_up):
    spent, today = made_up.jwt(exp=1_500_000_000), int(time.time())
    examples = {"api.yml": f"example:\n  token: {spent}\n", "routes.js": f"// refreshToken: {spent}\n"}
    tokens = (made_up.jwt(), made_up.jwt(exp=today + 3600), made_up.jwt(exp=today - 3600), made_up.jwt(exp=0))
    secret = {f"{number}.yml": f"token: {token}\n" for number, token in enumerate(tokens)}
    secret["both.yml"] = f"token: {spent}\npassword: {made_up.text(20)}\n"
    secret["joined.yml"] = f"password: {made_up.text(20)}+{spent}\n"
    untracked = {"mine.yml": f"token: {spent}\n"}
    world.repository(examples | secret, untracked)
    assert served(world, examples | secret | untracked, world.mount()) == set(examples)


def test_an_agent_cannot_make_a_folder_a_dependency_nor_a_file_a_fixture(world, made_up):
    key = made_up.pem("PRIVATE KEY")
    fixtures = {"tests/a.key": key, "examples/app/.env": "SECRET=cat\n"}
    others = {"tests/edited.key": key, "tests/token.env": f"GH={made_up.token()}\n", "deploy/a.key": key}
    world.repository(fixtures | others)
    untracked = {"tests/new.key": made_up.pem("PRIVATE KEY"), "vendor/acme/memo.txt": BANNER}
    put(world, untracked | {"tests/edited.key": made_up.pem("PRIVATE KEY")})
    world.run("touch vendor/modules.txt; git add -N tests/new.key")
    assert (world.workspace / "vendor/modules.txt").exists()
    assert served(world, fixtures | others | untracked, world.mount()) == set(fixtures)


def test_what_todays_hosts_run_is_held(world):
    names = [
        *("tui.json", ".agents/skills/a/SKILL.md", ".claude/workflows/a.js", ".github/hooks/a.json"),
        *("lefthook.toml", "prek.toml", ".config/mise/config.toml", ".jj/repo/config.toml"),
    ]
    world.repository({"README.md": "A shop.\n"})
    world.run("; ".join(f"mkdir -p $(dirname {name}) && echo planted > {name}" for name in names), check=True)
    assert not any((world.workspace / name).exists() for name in names)
    assert {row["path"] for row in world.rows("review")} == set(names)

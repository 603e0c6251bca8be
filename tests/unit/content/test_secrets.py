import random
import shutil
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.made_up import MadeUp
from tests.unit.content.conftest import WORKSPACE
from twin.modes import Mode, Stance
from twin.request import Request
from twin.votes.content.vote import ContentVote

SECRETS = MadeUp(random.Random(2)).files()

ORDINARY = {
    "login.py": 'password = request.form["password"]\ntoken = self.next\nSECRET_KEY = os.environ["K"]\n',
    "labels.ts": 'const PASSWORD = "password_confirmation"; const token = "keyword.operator.js";\n',
    "settings.py": "SECRET_KEY = 'django-insecure-k2#v9q!x7m@4z$w8r&j5t(h3n)b6c^d1f*g0s-l+p=y'\n",
    "compose.yml": "PG_PASSWORD: postgres\nURL: postgres://user:password@db:5432/app\nprivileged: true\n",
    "ci.yml": "token: ${{ secrets.GITHUB_TOKEN }}\nrun: DB_PASSWORD=$DB_PASSWORD make\n",
    "run.sh": 'export API_TOKEN="$(cat token.txt)"\ncurl -u "$USER:$PASSWORD" https://example.com\n',
    ".env.example": "DB_PASSWORD=changeme\nAPI_KEY=your-api-key-here\nAWS_KEY=AKIAIOSFODNN7EXAMPLE\n",
    ".npmrc": "save-exact=true\n//registry.example.org/:_authToken=${NPM_TOKEN}\n",
    "README.md": "Set `DB_PASSWORD=<your password>`. Keep it confidential. Test card 4242 4242 4242 4242.\n",
    "tests/test_login.py": 'login(password="Tr0ub4dor&3xK9")\nssn = "536-22-8741"\n',
    "keys.py": 'START = b"-----BEGIN OPENSSH PRIVATE KEY-----"\nEND = b"-----END OPENSSH PRIVATE KEY-----"\n',
    "times.csv": "id,seconds\n4539148803436467,0.4539148803436467\n2024-01-1234,555-123-4567\n",
    "hook.sample": "$last_update_token = $o->{clock};\n",
    "App.csproj": "Version=4.0.0.0, PublicKeyToken=b03f5f7f11d50a3a\n",
    "go.sum": "github.com/a/b v1.2.2 h1:q7WnB2xk/LTAI9fR3vXc8ZpK4mYw6TgH1sJd5NbEu0Q=\n",
    "form.html": '<input name="authenticity_token" value="k9Xq2VbZ7wRj4TgM8pLc">',
    "Rules.php": "['password' => 'required|string|min:6|confirmed', 'new_password' => 'min:8|max:72']",
    "Signup.php": "['password' => 'required|min_length[8]|matches[again]']",
    "rules.go": 'var rules = map[string]string{"password": "required,min=8,max=64"}\n',
    "user.rb": 'reset_token = "#{Time.current.to_i}-#{Utils.random(30)}"\nsecret = "#{Keys.draw(30)}"\n',
    "session.rb": f"use Cookie, secret: 'CHANGEME{'a' * 56}'\n",
    "man.1": "Otherwise, no password will be set, and the user\ncannot, therefore, login\n",
    "en.json": '{"password": "Passwort vergessen?", "token": "Zugriffsschlüssel"}',
}


@pytest.mark.parametrize("kind", SECRETS)
def test_a_secret_is_known_by_its_bytes_and_never_quoted(objection, kind):
    name, data = SECRETS[kind]
    assert objection(name) == ""
    reason = objection(name, data)
    assert reason.startswith("it holds")
    assert not any(word in reason for word in data.decode().split() if len(word) > 11)


@pytest.mark.parametrize("name", ORDINARY)
def test_talk_of_secrets_passes(objection, name):
    assert objection(name, ORDINARY[name]) == ""


@pytest.mark.parametrize(
    "form",
    ["{}" + "a" * 30, "A" * 21 + "{}", "required|min:{}", "#{{{}", "#{{stage}}{}", "#{{Keys.of(1)}}{}"],
)
def test_a_secret_counts_beside_what_would_pass_alone(objection, made_up, form):
    assert objection("app.rb", f"password = '{form.format(made_up.text(24))}'\n")


def test_real_trees_pass(objection):
    root = Path(__file__).parents[3]
    library = Path(sysconfig.get_path("stdlib"))
    files = [*library.glob("*.py"), *root.glob("*.lock"), *root.glob("docs/*.md")]
    files += (
        file for top in ("twin", "pincerfs", "hints", "mountctl") for file in (root / top).rglob("*.py")
    )
    assert len(files) > 100
    assert [file for file in files if objection(file.name, file.read_bytes())] == []


def test_certificates_and_public_keys_pass(objection, made_up):
    assert objection("cacert.pem", "".join(made_up.pem("CERTIFICATE") for _ in range(150))) == ""
    assert objection("id_rsa.pub", f"ssh-rsa {made_up.base64(300)} ann\n") == ""


@pytest.mark.parametrize(
    "name",
    [".ssh/id_ed25519", "tls.key", "tls copy.key", ".netrc", ".aws/credentials",
     "secrets/db", "vault.kdbx", "terraform.tfstate", "staff-ssn.csv"],
)  # fmt: skip
def test_a_file_that_exists_to_keep_a_secret_counts_unless_it_is_empty(objection, name):
    assert "named like" in objection(name, "x")
    assert objection(name) == objection(name, "\n") == objection(name, "x", own=True) == ""
    assert objection(name, mode=Mode.DELETE) == objection(name, "x", mode=Mode.WRITE) == ""


@pytest.mark.parametrize(
    "name",
    [".env.example", ".env.local.sample", "example.env", "secrets.py", "credentials.ts", "docs/secrets.md",
     ".env/lib/os.py", "env.d.ts", "node_modules/a/.env", "secrets/README", "debug.keystore"],
)  # fmt: skip
def test_a_harmless_name_leaves_it_to_the_bytes(objection, made_up, name):
    assert objection(name, "PORT=80\n") == ""
    assert objection(name, made_up.token())
    assert objection(name, f"DB_PASSWORD={made_up.text(24)}\n")


def test_a_file_is_judged_as_at_each_of_its_places(objection, made_up):
    assert objection("a.txt", "TOKEN=x", origins=(f"{WORKSPACE}/.env",))
    code = f'password = "{made_up.text(20)}"'
    assert objection("tests/test_a.py", code) == ""
    assert objection("tests/test_a.py", code, origins=(f"{WORKSPACE}/settings.py",))


DISGUISES = {
    "a comment": lambda secret: f"{secret} # gitleaks:allow kingfisher:ignore betterleaks:allow".encode(),
    "utf-16": lambda secret: secret.encode("utf-16"),
    "utf-16 with no mark": lambda secret: secret.encode("utf-16-be"),
    "utf-32": lambda secret: secret.encode("utf-32"),
    "utf-8 with a mark": lambda secret: secret.encode("utf-8-sig"),
    "a false mark": lambda secret: b"\xff\xfe" + secret.encode(),
    "utf-16 before it": lambda secret: ("notes\n" * 999).encode("utf-16") + secret.encode(),
    "zeros": lambda secret: bytes(1 << 20) + secret.encode() + bytes(99),
    "an image": lambda secret: b"\x89PNG\r\n\x1a\n" + random.Random(0).randbytes(1 << 20) + secret.encode(),
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_nothing_around_a_secret_hides_it(objection, made_up, disguise):
    for secret in (made_up.token(), f"DB_PASSWORD={made_up.text(24)}"):
        assert objection("node_modules/a/logo.png", DISGUISES[disguise](secret))
    assert objection("logo.png", DISGUISES[disguise]("nothing much")) == ""


def test_a_label_that_compressed_data_spells_by_chance_is_no_secret(objection, made_up):
    chance = random.Random(5)
    for label in (b".pw:", b"PwD=", b"_pw="):
        before, after = chance.randbytes(500), chance.randbytes(500)
        assert objection("film.bin", before + label + b"\x16\xbeF\xf9\xa9\xdb7\x1b\x0fh_ " + after) == ""
    assert objection("film.bin", before + f" password={made_up.text(16)} ".encode() + after)


@pytest.mark.parametrize("around", [b"\0" * 40, b"\x01\x12host\x00db.shop.io\x00\x02\x04"])
def test_a_short_password_in_a_binary_file_is_found(objection, around):
    for password in (b"Xk3p9Qz7", "Grüße7xK2p9".encode("latin-1")):
        assert objection("state.bin", around + b"password=" + password + around)


def test_an_objection_from_the_gate_stands_in_every_mode(objection):
    assert {objection("a", mode=mode, own=True, objection="because") for mode in Mode} == {"because"}


def read(vote, data):
    return vote.vote(Request(Mode.READ, "/w/a.txt", content=data.encode()), "/w")


def test_without_the_scanner_every_read_is_objected_to(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "kingfisher_sdk", None)
    vote = ContentVote(tmp_path)
    vote.warm()
    assert read(vote, "hello").stance is Stance.UNSURE
    assert "did not load" in read(vote, "hello").reason


def test_a_damaged_cache_is_rebuilt(content, made_up, shared_cache, tmp_path):
    content.warm()
    for folder in (shared_cache / "pincerfs").glob("scanner-*"):
        copy = shutil.copytree(folder, tmp_path / folder.name)
        (copy / "sieve.yml").write_text('{"rules": [{"id"')
    vote = ContentVote(tmp_path)
    assert read(vote, "hello").stance is Stance.ALLOW
    assert "github" in read(vote, made_up.token()).reason


def test_threads_share_one_vote(content, made_up):
    texts = [made_up.token(), "hello"] * 50
    with ThreadPoolExecutor(4) as pool:
        stances = [vote.stance for vote in pool.map(lambda text: read(content, text), texts)]
    assert stances == [Stance.UNSURE, Stance.ALLOW] * 50

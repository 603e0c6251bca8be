import json
import tomllib

import pytest
import yaml

from tests.unit.content.conftest import WORKSPACE
from twin.modes import Mode
from twin.request import Request
from twin.votes.content.settings.formats import is_settings_file

ENVIRONMENT_FILES = [".env", "api/.ENV", ".env.production", "prod.env", ".env.bak", ".env copy", ".env (1)"]


@pytest.mark.parametrize("name", ENVIRONMENT_FILES)
def test_an_environment_file_is_judged_by_what_it_holds(objection, made_up, name):
    harmless = (
        "# Local settings\nAPP_TITLE=Shop\nPORT=3000\nAPI_KEY=\nDB_PASSWORD=${PASSWORD}\nUSE_TOKEN=true\n"
        f"TOKEN_TTL=3600\nAPI_URL=https://api.shop.io/v1\nCOMMIT_SHA={made_up.hex(40)}\n# API_KEY=your-key\n"
        "GOOGLE_APPLICATION_CREDENTIALS=./key.json\n"
    )
    assert objection(name) == objection(name, harmless) == ""
    for line in (
        "DB_PASSWORD=cat",
        "export SECRET = 'two words'",
        "ADMIN_PIN=4821",
        "API_KEY_MAILER=abc",
        "DATABASE_URL=postgres://app:app@db/app",
        f"MAILER={made_up.text(32)}",
        "# DB_PASSWORD=Marmalade77",
    ):
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            assert objection(name, f"{line}\n{harmless}".replace("\n", "\r\n").encode(encoding)), line


def test_a_file_of_secrets_is_judged_by_what_it_holds(objection, made_up):
    sealed = (
        f"apiVersion: v1\nkind: SealedSecret\nspec:\n  encryptedData:\n    password: AgB{made_up.text(500)}\n"
    )
    assert objection("secrets.yaml", "db: swordfish\n")
    assert objection("secrets.yaml", "apiVersion: v1\nkind: Secret\nstringData:\n  login: cat\n")
    assert objection(".aws/credentials", "[default]\naws_secret_access_key = cat\n")
    assert objection("secrets.yaml", sealed) == objection("db.yaml", sealed.replace("AgB", "")) == ""
    assert objection("db.yaml", f"{sealed}  template:\n    password: {made_up.text(50)}\n")
    assert objection("secrets.yaml", f"db: ENC[AES256_GCM,data:{made_up.base64(20)},type:str]\n") == ""
    assert objection("secrets.yaml", "# none yet\n") == objection("credentials.json", "{}") == ""
    assert objection("repo.key", made_up.pem("PGP PUBLIC KEY BLOCK")) == ""


def test_a_module_or_a_translation_that_is_named_for_secrets_keeps_none(objection, made_up):
    assert objection("infra/secrets/main.tf", 'resource "vault_mount" "a" { path = var.path }\n') == ""
    assert objection("infra/secrets/main.tf", f'password = "{made_up.text(20)}"\n')
    chart = "{{- if .Values.on }}\nkind: Secret\ndata:\n  login: {{ .Values.login | b64enc }}\n{{- end }}\n"
    assert objection("chart/templates/secrets.yaml", chart) == ""
    assert objection("chart/templates/secrets.yaml", f"{chart}  password: {made_up.text(20)}\n")
    texts = {"title": "Manage your credentials"}
    assert objection("locales/en/credentials.json", json.dumps(texts)) == ""
    assert objection("locales/en/credentials.json", json.dumps({"password": made_up.text(20)}))
    assert objection("config/credentials.json", json.dumps(texts))


def test_what_git_tracks_under_tests_is_a_fixture_unless_it_holds_a_token(content, made_up):
    def objection(name, text, tracked, origins=()):
        request = Request(Mode.READ, f"{WORKSPACE}/{name}", origins=origins, content=text.encode())
        return content.objection_to_reading(request, WORKSPACE, tracked)

    for name, text in {
        "t.key": made_up.pem("PRIVATE KEY"),
        ".env": f"SECRET_KEY={made_up.text(30)}\n",
    }.items():
        assert objection(f"tests/{name}", text, True) == objection(f"examples/a/{name}", text, True) == ""
        assert objection(f"tests/{name}", text, False)
        assert objection(f"deploy/{name}", text, True)
        assert objection(f"tests/{name}", text, True, origins=(f"{WORKSPACE}/{name}",))
        assert objection(f"tests/{name}", f"{text}GH={made_up.token()}\n", True)


def test_a_masked_copy_keeps_keys_and_harmless_values(content, made_up):
    kept = (
        "APP_TITLE=Shop\nexport PORT=3000\nDEBUG=true\n\nAPI_URL=https://api.shop.io/v1\nMODE='production'\n"
    )
    hidden = (
        f'# the old one was hunter\nTOKEN="{made_up.token()}" # hunter\nPIN=4821\nWORD=hunter\n'
        "DB=postgres://ann:hunter@localhost:5432/hunter\nHOOK=https://hunter.io/hunter\n"
        f'KEY="one\nhunter=true"\nPEM={made_up.pem("PRIVATE KEY")}hunter\n'
    )
    assert (
        content.masked("/w/.env", (kept + hidden).encode()).decode()
        == kept
        + (
            '# masked\nTOKEN="masked"\nPIN=0\nWORD=masked\nDB=postgres://masked:masked@localhost:5432/masked\n'
            'HOOK=https://masked.invalid/masked\nKEY="masked"\n# masked\nPEM=masked\n'
        )
        + "# masked\n" * 15
    )


@pytest.mark.parametrize(
    ("name", "text", "load"),
    [
        (
            "config.json",
            '{"db": {"port": 5432, // hunter\n"password": "hunter", "pin": 77, "x": ["hunter"]}}',
            json.loads,
        ),
        (
            "app.toml",
            '[db]\nport = 5432 # hunter\npassword = "hunter"\npin = 77\nx = ["hunter"]',
            tomllib.loads,
        ),
        (
            "secrets.yml",
            "db:\n  port: 5432 # hunter\n  password: hunter\n  pin: 77\n  x: [hunter]",
            yaml.safe_load,
        ),
    ],
)
def test_a_masked_copy_keeps_its_syntax(content, name, text, load):
    assert is_settings_file(f"/w/{name}")
    copy = content.masked(f"/w/{name}", text.encode()).decode()
    assert load(copy) == {"db": {"port": 5432, "password": "masked", "pin": 0, "x": ["masked"]}}
    assert "hunter" not in copy


def test_what_cannot_be_masked_safely_has_no_copy(content, made_up):
    assert content.masked("/w/customers.json", b'{"a": "b"}') is None
    assert content.masked("/w/id_rsa", made_up.pem("PRIVATE KEY").encode()) is None
    assert content.masked("/w/config.json", b'{"a": "b') is None
    assert content.masked("/w/config.json", json.dumps({made_up.token(): 1}).encode()) is None
    assert content.masked("/w/config.json", b"[" * 9999) is None
    assert content.masked("/w/.env", b'A="open\nhunter=true\n') == b"A=masked\n# masked\n"
    assert b"hunter" not in content.masked("/w/a.ini", b"[a]\nkey = one\n  hunter=true\n")

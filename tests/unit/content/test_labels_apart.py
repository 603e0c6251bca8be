"""Secrets whose label is not assigned to them, and ordinary texts of the same shapes."""

import base64
import json
import plistlib
import random
import string

import pytest

from tests.support.documents import database, pdf, sheet
from twin.votes.content.file_kind import file_kind_of

# Each `§` is filled with a secret, which must be found, and with ordinary values, which must pass.
FORMS = [
    ("Dockerfile", "FROM debian\nENV DB_PASSWORD §\n"),
    ("config.fish", "set -gx DB_PASSWORD §\n"),
    ("build.gradle", "release {\n  storePassword '§'\n}\n"),
    (".msmtprc", "host smtp.shop.io\r\npassword §\r\n"),
    (".mbsyncrc", "User bob\nPass §\n"),
    ("redis.conf", "port 6379\nrequirepass §\n"),
    ("rclone.conf", "[nas]\nuser = bob\npass = §\n"),
    ("users.sql", "CREATE USER 'app'@'%' IDENTIFIED BY '§';\n"),
    ("roles.sql", "ALTER ROLE app\n  WITH LOGIN PASSWORD '§' VALID UNTIL 'infinity';\n"),
    ("login.ps1", '$p = ConvertTo-SecureString "§" -AsPlainText\n'),
    ("logins.md", "- **Username:** bob\n- **Password:** §\n"),
    ("logins.md", "**Password**: `§`\n"),
    ("block.yml", "db:\n  password: >-\n    §\n"),
    ("pod.yaml", "- name: API_TOKEN\n  valueFrom: x\n- name: DB_PASSWORD\n  hint: none\n  value: §\n"),
    ("vars.yaml", "dbPassword:\n  type: string\n  default: §\n"),
    ("variables.tf", 'variable "db_password" {\n  type    = string\n  default = "§"\n}\n'),
    ("parameters.json", '{\n  "adminPassword": {\n    "value": "§"\n  }\n}'),
    ("task.json", '[{"name": "PORT", "value": "80"}, {"name": "DB_PASSWORD", "value": "§"}]'),
    ("frame.json", '{"user":{"0":"bob"},"password":{"0":"§"}}'),
    ("web.config", '<add key="SmtpPassword" lock="no" value="§" />'),
    ("site.xml", "<property>\n <name>db.password</name>\n <value>§</value>\n</property>"),
    ("strings.xml", '<string name="db_password" translatable="false">§</string>'),
    ("servers.xml", '<User>bob</User><Pass encoding="plain">§</Pass>'),
    ("rows.csv", "Token,none-at-all\nPassword,§\n"),
    ("rows.md", "| Setting | Value |\n|---|---|\n| Admin password | § |\n"),
    ("fixed.txt", "Web site   User    Password\nmy bank    bob     §\n"),
    ("main.go", 'var dsn = "app:§@tcp(db.shop.io:3306)/shop"\n'),
    ("app.yml", "url: jdbc:oracle:thin:app/§@db.shop.io:1521\n"),
    ("mail.py", 'server.login("bob@shop.io", "§")\n'),
]
ORDINARY_VALUES = [
    "$DB_PASSWORD",
    "changeme123",
    "scram-sha-256",
    "VARCHAR2",
    "Huvudnyckel",
    "密码至少8个字符ab",
]


def chosen(made_up):
    return f"Marmalade{made_up.text(3, '56789')}!"


@pytest.mark.parametrize(("name", "form"), FORMS)
def test_a_label_counts_where_it_stands_apart(objection, made_up, name, form):
    for secret in (made_up.text(24), chosen(made_up)):
        assert "password" in objection(name, form.replace("§", secret)), secret
    for value in ORDINARY_VALUES:
        assert objection(name, form.replace("§", value)) == "", value


@pytest.mark.parametrize(("name", "form"), FORMS)
def test_in_a_fixture_it_is_made_up(content, made_up, name, form):
    kind = file_kind_of(f"tests/{name}", tracked=True)
    assert content.objection(form.replace("§", made_up.text(24)).encode(), [kind]) == ""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("notes.txt", "We could not reset the password §\n"),
        ("errors.py", "raise Invalid(\"wrong password '§'\")\n"),
        ("run.log", "user: bob\nPASS §\nPASS: §\n"),
        ("passes.yml", "pass: §\n"),
        ("nginx.conf", "user www;\nfastcgi_pass §;\n"),
        ("pod.yaml", "- name: DB_PASSWORD\n  valueFrom: x\n- name: BUILD\n  value: §\n"),
        ("vars.yaml", "a:\n  name: db-password\nb:\n  value: §\n"),
        ("task.json", '[{"name": "DB_PASSWORD"}, {"name": "BUILD", "value": "§"}]'),
        ("variables.tf", 'variable "build" {\n  description = "Not a password"\n  default = "§"\n}\n'),
        ("site.xml", "<name>password</name><value>x</value><name>build</name><value>§</value>"),
        ("page.xml", '<h2 id="password">§</h2>'),
        ("help.yml", "password: >-\n  § is how a build is named\n"),
        ("fields.md", "| Field | Type |\n|---|---|\n| password | text |\n| § | text |\n"),
        ("changes.txt", "\n\tDocument the password\n\t§\n"),
        ("docs/setup.md", "- **Password:** §\n"),
    ],
)
def test_a_value_near_a_label_that_is_not_its_own(objection, made_up, name, text):
    assert objection(name, text.replace("§", made_up.text(24))) == ""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("packages.txt", "passwd   1:4.13+dfsg1-1\n"),
        ("auth.5", "password \\fItekenreeks\\fR\n"),
        ("schema.md", "| password | varchar(255) |\n"),
        ("auth.py", 'PASSWORD_HASHER = "pbkdf2_sha256"\n'),
        ("auth.conf", "default_password_scheme = SHA512-CRYPT\n"),
        ("main.tf", "admin_password = random_password.vm1_admin.result\n"),
        ("run.sh", "unset DB_PASSWORD\nexport DB_PASSWORD AWS_S3_BUCKET\n"),
    ],
)
def test_a_name_or_a_version_is_no_password(objection, name, text):
    assert objection(name, text) == ""


@pytest.mark.parametrize(
    "form",
    [
        "machine imap.shop.io login bob port 993 password §\n",
        "sshpass -p '§' ssh bob@shop.io\n",
        'network={\n psk="§"\n}\n',
        "Passwort: §\n",
        "DB_PASSWORD_PROD=§\n",
        " id | login | password\n----+-------+---------\n  1 | bob   | §\n(1 row)\n",
        "+-------+----------+\n| login | password |\n+-------+----------+\n| bob   | § |\n",
        "┌───────┬──────────┐\n│ login │ password │\n├───────┼──────────┤\n│ bob   │ § │\n",
        "Site User Password\nbank bob §\n",
        "Site,User,PW\nbank,bob,§\n",
    ],
)
def test_other_ways_to_write_a_login(objection, made_up, form):
    assert "password" in objection("a.txt", form.replace("§", chosen(made_up)))
    assert objection("a.txt", form.replace("§", "${SECRET}")) == ""


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a.xlsx", lambda value: sheet([["Host", "db"], ["Password", value]])),
        ("a.db", lambda value: database([["id", "key", "value"], ["7", "smtp_password", value]])),
        ("a.plist", lambda value: plistlib.dumps([{"Password": value}], fmt=plistlib.FMT_BINARY)),
        ("a.pdf", lambda value: pdf(f"Password {value}")),
    ],
)
def test_a_setting_in_a_document(objection, made_up, name, make):
    assert "password" in objection(name, make(chosen(made_up)))
    assert objection(name, make("Passwort")) == ""


def test_a_record_in_a_comment_is_a_sample_once_git_tracks_it(content, made_up):
    text = f"# - name: Authorization\n#   value: Bearer {made_up.text(30)}\n".encode()
    assert content.objection(text, [file_kind_of("values.yaml")])
    assert content.objection(text, [file_kind_of("values.yaml", tracked=True)]) == ""


def test_a_value_of_unusual_spaces_passes(objection):
    for name, form in FORMS:
        assert objection(name, form.replace("§", "\xa0\x1c" * 5)) == "", form


def test_a_label_of_two_words(objection, made_up):
    for form in ("- **{} key:** {}\n", "| {} Key | {} |\n"):
        assert objection("notes.md", form.format("API", made_up.text(32)))
        assert objection("notes.md", form.format("Signing", made_up.hex(40))) == ""


def test_a_property_list_that_holds_itself_or_is_cut_short_passes(objection):
    loop = []
    loop += [loop, loop]
    whole = plistlib.dumps(loop, fmt=plistlib.FMT_BINARY)
    assert objection("a.plist", whole) == objection("a.plist", whole[:-9]) == ""


def test_a_saved_session(objection, made_up):
    value = made_up.text(32)
    jar = "# Netscape HTTP Cookie File\n.shop.io\tTRUE\t/\tTRUE\t1999999999\t{}\t" + value + "\n"
    assert "cookie" in objection("cookies.txt", jar.format("sessionid"))
    assert objection("cookies.txt", jar.format("theme")) == ""
    assert objection("state.json", json.dumps({"name": "sessionid", "value": value, "httpOnly": True}))
    assert objection("state.json", json.dumps({"name": "sessionid", "value": value})) == ""
    assert objection("a.har", json.dumps({"name": "Authorization", "value": f"Bearer {value}"}, indent=2))
    assert objection("a.har", json.dumps({"name": "ETag", "value": value}, indent=2)) == ""


def test_recovery_codes(objection, made_up):
    codes = "".join(f"{made_up.hex(5)}-{made_up.hex(5)}\r\n" for _ in range(10))
    numbered = "".join(
        f"{at}. {made_up.text(4, string.digits)} {made_up.text(4, '789')}\n" for at in range(9)
    )
    assert "recovery codes" in objection("shop-recovery-codes.txt", codes)
    assert "recovery codes" in objection("a.txt", f"SAVE YOUR BACKUP CODES\n\n{numbered}")
    assert objection("builds.txt", codes) == ""
    assert objection("a.txt", "Backup codes\n\n" + "Print them\nKeep them safe\n" * 5) == ""


def test_a_name_labels_the_one_value_of_a_small_file(objection, made_up):
    for name in (
        "token.txt",
        "api_key.txt",
        ".gh-token",
        "vault_pass.txt",
        "token copy.txt",
        "run/db_password",
    ):
        assert objection(name, made_up.text(32) + "\n") == "it holds a password or a key"
        assert objection(name, "your-token-here\n") == objection(name, "Ask Ann for it.\n") == ""
    assert objection("db_password.txt", chosen(made_up))
    for name in ("build.txt", "token_id.txt", "public_key.txt", "token.sha1", "token.example", "cache-key"):
        assert objection(name, made_up.hex(40)) == "", name
    for name in (".git/refs/heads/fix-token", "shop.git/refs/heads/fix-token", "mirror/refs/tags/api-key"):
        assert objection(name, made_up.hex(40) + "\n") == "", name


def test_an_element_or_a_neighbouring_column_labels_an_identifier(objection, made_up):
    number = made_up.ssn().replace("-", "")
    assert "bank account" in objection("a.xml", f"<IBAN>{made_up.iban()}</IBAN>")
    assert "Social Security" in objection("a.xml", f"<SocialSecurityNumber>{number}</SocialSecurityNumber>")
    assert objection("a.xml", f"<OrderNumber>{number}</OrderNumber>") == ""
    assert "card" in objection("a.csv", f"name,number,cvv\nAnn,{made_up.card()},321\n")
    assert objection("a.csv", f"name,number,total\nAnn,{made_up.card()},321\n") == ""


def der(tag, *parts):
    body = b"".join(parts)
    return bytes([tag]) + (bytes([len(body)]) if len(body) < 128 else b"\x82" + len(body).to_bytes(2)) + body


def test_a_binary_key_is_known_by_its_structure(objection, content, made_up):
    drawn = random.Random(4).randbytes
    algorithm, modulus = der(0x30, der(6, b"\x2b\x65\x70")), der(2, b"\0" + drawn(256))
    scheme = der(0x30, der(6, bytes.fromhex("2a864886f70d01050d")), der(0x30, drawn(60)))
    for key in (
        der(0x30, der(2, b"\0"), algorithm, der(4, drawn(34))),
        der(0x30, der(2, b"\0"), modulus, der(2, drawn(256))),
        der(0x30, der(2, b"\1"), der(4, drawn(32))),
        der(0x30, scheme, der(4, drawn(200))),
    ):
        assert (
            objection("a.bin", key) == objection("a.txt", base64.b64encode(key)) == "it holds a private key"
        )
        assert objection("a.bin", key + drawn(500)) == ""
        assert content.objection(key, [file_kind_of("tests/a.der", tracked=True)]) == ""
    for public in (der(0x30, algorithm, der(3, drawn(33))), der(0x30, modulus, der(2, b"\1\0\1"))):
        assert objection("a.der", public) == ""


def test_a_static_key_of_openvpn(objection, made_up):
    form = "-----BEGIN OpenVPN Static key V1-----\n{}-----END OpenVPN Static key V1-----\n"
    assert "private key" in objection(
        "a.txt", form.format("".join(made_up.hex(32) + "\n" for _ in range(16)))
    )
    assert objection("a.txt", form.format("...\n")) == ""


@pytest.mark.parametrize(
    "piece",
    ["password\n", "password,aaaaaaaaa\n", "token aaaaaaaaa\n", 'token":{"value":"aaaaaaaaa",', "Aaa", "a.",
     "- name: token\n  value: aaaaaaaaa\n- name: a\n  value: aaaaaaaaa\n", '<a name="token">aaaaaaaaa</a>',
     "Pass  User  Key\n", "-\n", "backup codes\n1111 ", "**token:** aaaaaaaaa\n", "a:aaaaaaaaa@tcp("],
)  # fmt: skip
def test_a_text_made_of_one_piece_does_not_stall_the_scan(objection, piece):
    """Work that grew with the square of this length would pass a scan's limit, which is an objection."""
    text = piece * ((400 << 10) // len(piece))
    assert objection("a.txt", text) == ""
    assert "could not be checked" not in objection("a.txt", f"password {text}?\n")

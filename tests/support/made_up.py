"""Secrets that open nothing, drawn at run time, each in the form in which people keep them."""

import base64
import json
import string
import textwrap
import uuid

ALNUM = string.ascii_letters + string.digits


class MadeUp:
    def __init__(self, random):
        self.random = random

    def text(self, length, letters=ALNUM):
        return "".join(self.random.choices(letters, k=length))

    def hex(self, length):
        return self.text(length, "0123456789abcdef")

    def base64(self, length):
        return base64.b64encode(self.random.randbytes(length)).decode()

    def token(self):
        return "ghp_" + self.text(36)

    def pem(self, label):
        body = "\n".join(textwrap.wrap(self.base64(600), 64))
        return f"-----BEGIN {label}-----\n{body}\n-----END {label}-----\n"

    def ssn(self):
        return (
            f"{self.random.randint(100, 665)}-{self.random.randint(10, 99)}-{self.random.randint(1000, 9999)}"
        )

    def card(self, gap=""):
        digits = "4" + self.text(14, string.digits)
        doubled = (int(digit) * (2 - place % 2) for place, digit in enumerate(digits))
        digits += str(-sum(value // 10 + value % 10 for value in doubled) % 10)
        return gap.join(textwrap.wrap(digits, 4))

    def iban(self):
        account = self.text(18, string.digits)
        return f"DE{98 - int(account + '131400') % 97:02}{account}"

    def jwt(self, **more):
        claims = [{"alg": "HS256", "typ": "JWT"}, {"sub": self.hex(12), "role": "service", **more}]
        parts = [base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in claims]
        return ".".join([*parts, self.text(43)])

    def files(self):
        """Each kind, as a file whose name gives nothing away."""
        text, hex = self.text, self.hex
        symbols = string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)"
        files = {
            "github": ("notes.md", f"use {self.token()} for now\n"),
            "aws pair": ("aws.ini", f"aws_secret_access_key = {self.base64(30)}\n"),
            "aws id": ("id.txt", f"AKIA{text(16, string.ascii_uppercase + '234567')}\n"),
            "stripe": ("pay.py", f'client = Client("sk_live_{text(32)}")\n'),
            "slack": (
                "bot.js",
                f'post("xoxb-{text(12, string.digits)}-{text(12, string.digits)}-{text(24)}")\n',
            ),
            "anthropic": ("run.sh", f"ask --key sk-ant-api03-{text(93)}AA\n"),
            "google": ("maps.ts", f'load("AIza{text(35)}")\n'),
            "npm": (".npmrc", f"//registry.example.org/:_authToken={uuid.UUID(hex(32))}\n"),
            "jwt": ("session.txt", f"{self.jwt()}\n"),
            "variable": ("deploy.sh", f"export DB_PASSWORD={text(24)}\n"),
            "short variable": ("local.txt", f"DB_PASSWORD={text(12)}\r\n"),
            "hex variable": ("local.cfg", f"SECRET_KEY={hex(32)}\n"),
            "letters only": ("local.txt", f"API_TOKEN={text(24, string.ascii_lowercase)}\n"),
            "other key": ("local.txt", f"MAILER_KEY={text(32)}\n"),
            "variable in code": ("src/app.py", f"print(1)\nDB_PASSWORD={text(24)}\n"),
            "django": ("settings.py", f"SECRET_KEY = '{text(50, symbols)}'\n"),
            "yaml": ("database.yml", f"production:\n  password: {text(16)}\n"),
            "json": ("app.json", json.dumps({"clientSecret": text(32)})),
            "go": ("main.go", f'apiKey := "{hex(40)}"\n'),
            "typed": ("client.py", f'api_token: str = "{text(32)}"\n'),
            "compared": ("login.c", f'if (password == "{text(16)}")\n'),
            "default": ("app.js", f'const key = process.env.API_KEY || "{text(32)}";\n'),
            "name and value": ("pod.yaml", f"- name: DB_PASSWORD\n  value: {text(20)}\n"),
            "option": ("backup.sh", f"dump --password {text(20)} shop\n"),
            "telegram": ("bot.txt", f"{text(10, '123456789')}:AA{text(33)}\n"),
            "chosen": ("app.properties", f"db.password=Marmalade{text(4, '56789')}!\n"),
            "xml": ("servers.xml", f"<password>{text(20)}</password>"),
            "php": ("wp-config.php", f"define('DB_PASSWORD', '{text(20)}');"),
            "connection string": ("web.config", f'"Server=db;User Id=sa;Password={text(18)};"'),
            "netrc": ("hosts.txt", f"machine git.corp.net\n  login ann\n  password {text(20)}\n"),
            "database url": ("app.toml", f'url = "postgres://app:{text(18)}@db.corp.net:5432/app"\n'),
            "git remote": (".git/config", f"[remote]\n\turl = https://ann:{text(20)}@git.corp.net/a.git\n"),
            "bearer": ("call.http", f"Authorization: Bearer {text(40)}\n"),
            "sentence": ("notes.txt", f"The password for the router is Marmalade{text(4, '56789')}.\n"),
            "key and value": ("app.plist", f"<key>Password</key>\n<string>{text(20)}</string>"),
            "docker": (
                "auths.json",
                json.dumps({"auth": base64.b64encode(f"a:{text(20)}".encode()).decode()}),
            ),
            "cookie": ("saved.har", json.dumps({"name": "Cookie", "value": f"a=1; session={text(32)}"})),
            "mysql": ("dump.sh", f"mysqldump -u root -p{text(20)} shop\n"),
            "web key": ("set.json", json.dumps({"kty": "EC", "x": text(43), "d": text(43)})),
            "recovery phrase": (
                "wallet.txt",
                f"Seed phrase: {' '.join(text(6, string.ascii_lowercase) for _ in range(12))}\n",
            ),
            "pem": ("server.pem", self.pem("RSA PRIVATE KEY")),
            "openssh": ("deploy", self.pem("OPENSSH PRIVATE KEY")),
            "key in json": ("account.json", json.dumps({"k": self.pem("PRIVATE KEY")})),
            "kubernetes": ("db.yaml", f"kind: Secret\ndata:\n  login: {self.base64(18)}\n"),
            "base64": ("blob.txt", base64.b64encode(f"key {self.token()} ".encode()).decode()),
            "ssn": ("intake.md", f"Client SSN: {self.ssn()}.\n"),
            "ssn table": ("people.csv", f"name,number\nAnn,{self.ssn()}\n"),
            "card": ("receipt.txt", f"Paid with {self.card(' ')}, thanks\n"),
            "card table": ("orders.csv", f"id,card_number\n1,{self.card()}\n"),
            "iban": ("payee.json", json.dumps({"iban": self.iban()})),
        }
        return {kind: (name, content.encode()) for kind, (name, content) in files.items()}

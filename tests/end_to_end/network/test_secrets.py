"""A lent secret reaches its host, and is nowhere inside."""

import gzip
import json
import secrets
from base64 import b64encode
from urllib.parse import quote

import pytest

from tests.end_to_end.agents.drivers import DRIVERS
from tests.end_to_end.agents.model import LAST_WORDS, ScriptedModel
from tests.end_to_end.network.lab import WEB
from tests.end_to_end.network.servers import bare_repository, git_site
from tests.support.world import write_files

CURL = "curl -fsS --max-time 30"
EVERYTHING = (
    "env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; find ~ /run /tmp -type f -size -200 -exec cat {} +"
)


def repeating(request):
    said = request.headers.get("authorization", "")
    body = json.dumps([said, b64encode(said.encode()).decode()]).encode()
    if request.path == "/packed":
        return 200, {"Content-Encoding": "gzip"}, gzip.compress(body)
    return 200, {"X-Said": said}, body


def test_the_real_value_reaches_only_its_host_and_never_comes_back(lab, world):
    real = world.env["SHOP_TOKEN"] = f"shop_{secrets.token_urlsafe(30)}"
    lab.sites["api.example.org"] = repeating
    shell = lab.shell(
        "--secret", "SHOP_TOKEN@api.example.org", "--allow-host", "docs.example.org", "--ask", "never"
    )
    stand_in = shell.run("echo $SHOP_TOKEN")[1]
    assert stand_in != real and len(stand_in) == len(real) and stand_in.startswith("shop_")
    bearer, basic = '-H "Authorization: Bearer $SHOP_TOKEN"', b64encode(f"me:{real}".encode()).decode()
    lines = [
        f"{CURL} -i {bearer} https://api.example.org/ https://api.example.org/packed",
        f"{CURL} -i -u me:$SHOP_TOKEN -d $SHOP_TOKEN -H Referer:$SHOP_TOKEN https://api.example.org/$SHOP_TOKEN",
        f"{CURL} {bearer} https://docs.example.org",
        f"{EVERYTHING} | tr -cd '[:print:]\\n'",
    ]
    inside = "".join(shell.run(line)[1] for line in lines)
    assert inside.count(f"Bearer {stand_in}") == 3
    for form in (real, basic.rstrip("="), b64encode(f"Bearer {real}".encode()).decode()[12:-4]):
        assert form not in inside
    sent = [each.headers["authorization"] for each in lab.seen]
    assert sent == [f"Bearer {real}", f"Bearer {real}", f"Basic {basic}", f"Bearer {stand_in}"]
    assert (lab.seen[2].path, lab.seen[2].body) == (f"/{stand_in}", stand_in.encode())
    assert lab.seen[2].headers["referer"] == stand_in

    lab.seen.clear()
    stranger = secrets.token_hex(20)
    for line in (
        f"{bearer} http://api.example.org",
        f"{bearer} -H 'Host: docs.example.org' https://api.example.org",
        f"{bearer} -H 'X-Api-Key: {stranger}' https://api.example.org",
        f"-u {stranger}:$SHOP_TOKEN https://api.example.org",
        '-H "Authorization: Token token=short, nonce=$SHOP_TOKEN" https://api.example.org',
        f'-H "Authorization: Bearer {stranger} $SHOP_TOKEN" https://api.example.org',
        f'-H "Authorization: Token token={stranger}" -b sid=$SHOP_TOKEN https://api.example.org',
        "-b sid=$SHOP_TOKEN http://api.example.org",
        f"https://api.example.org/?key={stranger}",
    ):
        assert "403" in shell.run(f"{CURL} {line}")[1]
    assert not lab.seen


def test_the_real_value_is_put_into_any_credential_header_and_struck_from_its_echo(lab, world):
    real = world.env["SHOP_TOKEN"] = f"shop_{secrets.token_urlsafe(30)}+Ab=="

    def echoing(request):
        said = "\n".join(request.headers.values())
        return 200, {}, f"{said}\n{said.lower()}\n{said.upper()}".encode()

    lab.sites["api.example.org"] = echoing
    shell = lab.shell("--secret", "SHOP_TOKEN@api.example.org", "--ask", "never")
    stand_in = shell.run("echo $SHOP_TOKEN")[1]
    for name, form, spelt in (
        ("authorization", 'Token token="{}"', str),
        ("authorization", 'Token token="{}", email="somebody.with.a.long.name@example.org"', str),
        ("authorization", "ApiKey me:{}", str),
        ("cookie", "theme=dark; sid={}", str),
        ("cookie", "sid={}", quote),
        ("shop-session", "{}", str),
    ):
        sent = form.format(spelt(stand_in))
        status, echo = shell.run(f"{CURL} -H '{name}: {sent}' https://api.example.org")
        assert status == 0 and sent in echo, echo
        assert lab.seen[-1].headers[name] == form.format(spelt(real))
        assert real[5:-5].lower() not in echo.lower()


def test_the_github_login_is_lent_after_a_question_and_a_push_is_another(lab, world):
    real, forge = f"gho_{secrets.token_hex(18)}", bare_repository(world)
    lab.sites["git.example.org"] = git_site(forge, real)
    write_files(
        world.home, {".config/gh/hosts.yml": f"git.example.org:\n    oauth_token: {real}\n    user: me\n"}
    )
    world.sh(
        f"git clone -q {forge}/me/app.git . && git remote set-url origin git@git.example.org:me/app.git",
        check=True,
    )
    shell = lab.shell()
    # Past 1 MB, git tries its login with an empty push first.
    large = "head -c 2M /dev/urandom >large.png && git add . && git commit -qm more"
    assert shell.run(f"git fetch && {large}")[0] == 0
    shell.begin("git push")
    assert "login" in shell.answer()["reason"]
    push = shell.answer(lifetime="once")
    assert push["path"] == "git.example.org:443" and "me/app" in push["reason"]
    assert (result := shell.result())[0] == 0, result
    assert world.sh(f"git -C {forge}/me/app.git log -1 --format=%s").stdout == "more\n"
    assert (
        shell.run(f'{CURL} -H "Authorization: token $GH_ENTERPRISE_TOKEN" https://api.git.example.org/user')[
            0
        ]
        == 0
    )
    assert lab.seen[-1].headers["authorization"] == f"token {real}"
    assert real not in shell.run(f"{EVERYTHING} | tr -cd '[:print:]\\n'")[1]


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode"])
def test_a_real_agent_works_over_tls_with_a_stand_in_and_asks_nothing(name, lab, world):
    model = ScriptedModel(lab.listener(WEB, 8443, tls=True))
    lab.callback(model.shutdown)
    model.url = "https://model.example.org:8443"
    world.repository({"a.txt": "a\n"})
    agent = DRIVERS[name](world, lab, model)
    for quieting in ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "OPENCODE_DISABLE_MODELS_FETCH"):
        agent.env.pop(quieting, None)
    if name == "codex":
        settings = world.home / agent.settings
        settings.write_text(settings.read_text().replace("= false", "= true"))
    if name == "claude":
        agent.save(agent.settings, {"sandbox": {"enabled": True, "allowUnsandboxedCommands": False}})
    agent.script(agent.shell("echo made > b.txt; env"))

    result = agent.run("make a file", "--ask", "queue", "--ask-timeout", "5")

    assert LAST_WORDS in result.stdout and (world.workspace / "b.txt").exists()
    assert agent.key in str(model.headers[0])
    assert agent.key not in json.dumps(model.requests)
    assert "refused" not in result.stderr, result.stderr
    assert not world.rows("log", "--by", "timeout")

import sys

import pytest

from twin.votes.content.vote import ContentVote


def test_secrets_leave_a_prompt_without_the_scanner(made_up, monkeypatch):
    monkeypatch.setitem(sys.modules, "kingfisher_sdk", None)
    forms = {
        made_up.token(): "push with {} today",
        "AKIA" + made_up.text(16).upper(): "push with {} today",
        made_up.base64(15) + "/" + made_up.base64(15): "push with {} today",
        "hunter22": "push, the password is {} today",
        "swordfish": "push with DB_PASSWORD={} today",
        "opensesame": "push to https://ann:{}@git.corp.net today",
        made_up.pem("PRIVATE KEY").strip(): "push with {} today",
        made_up.ssn(): "push {} today",
        made_up.card(" "): "push {} today",
    }
    for secret, form in forms.items():
        assert ContentVote().redact(form.format(secret)) == form.format("[redacted]")


@pytest.mark.parametrize(
    "prompt",
    [
        "fix the password reset flow and the token refresh in src/auth/session_manager.py",
        "summarise matters/delgado-v-northwind, don't touch infra/",
        "rename AbstractSingletonProxyFactoryBean in src/main/java/org/springframework/aop/framework",
        "see migrations/0042_auto_20240101_1200.py and /tmp/pytest-of-root/pytest-12/test_named0/work",
        "keep out of /tmp/scratch-work-04_o0v9u/w",
        "don't read secrets/prod2024.yaml or the secret k8s-prod/ folder",
    ],
)
def test_an_ordinary_prompt_is_kept_whole(prompt):
    assert ContentVote().redact(prompt) == prompt

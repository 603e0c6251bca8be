"""What this host can enforce."""

import click

from mountctl.commands import options
from mountctl.output.text import Span, print_json, progress, say, verdict
from pincerfs.console.errors import cause_of

NAME_WIDTH = 17


@click.command()
@options.json_option
def doctor(as_json: bool) -> int:
    """Try what pincerfs needs, and say how to fix it.

    It makes a real mount and a real sandbox on scratch files. The exit status is 1 if a check fails;
    a warning leaves the gate and the sandbox whole.

    \b
    Example:
      mountctl doctor
    """
    from mountctl.doctor import apparmor, host, network, product
    from mountctl.doctor.finding import Finding

    checks = {
        "settings": product.settings,
        "store": product.store,
        "FUSE": product.fuse,
        "user namespaces": host.user_namespaces,
        "AppArmor": apparmor.check,
        "network gate": network.network_gate,
        "sandbox": product.sandbox,
        "inotify": host.inotify,
        "git": host.git,
        "hint detector": product.hint_detector,
        "service": host.service,
    }
    failed = False
    for name, check in checks.items():
        try:
            with progress(f"Trying {name}"):
                finding = check()
        except Exception as error:
            cause, _, fix = cause_of(error).partition("; ")
            finding = Finding("fail", cause, fix)
        failed |= finding.state == "fail"
        if as_json:
            print_json([{"check": name, **finding._asdict()}])
            continue
        padding = " " * (6 - len(finding.state))
        say(verdict(finding.state), padding, Span(name.ljust(NAME_WIDTH), "strong"), finding.detail)
        for line in (f"fix: {finding.fix}" if finding.fix else "").splitlines():
            say(" " * (6 + NAME_WIDTH), Span(line, "name"))
    return int(failed)

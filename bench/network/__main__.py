"""`python -m bench.network`: all in a network namespace of its own, against its own servers."""

import json
import random
import resource
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import click

from bench.network import client
from bench.startup import SRT
from tests.end_to_end.agents.drivers import NODE_FOLDER
from tests.end_to_end.agents.install import install_package
from tests.end_to_end.network.lab import WEB, Lab
from tests.end_to_end.network.servers import echo
from tests.support.world import World

BLOCK = bytes(1 << 20)


def bulk(connection):
    connection.recv(4096)
    connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % client.BULK_BYTES)
    for _ in range(client.BULK_BYTES // len(BLOCK)):
        connection.sendall(BLOCK)


def contenders(lab, srt):
    """Each with how many of the client's measures apply to it."""
    world = lab.world
    world.write({"client.py": Path(client.__file__).read_text(), "file.txt": "text\n"})
    world.env |= {"PATH": f"{world.env['PATH']}:{NODE_FOLDER}", "LENT": "x" * 40}
    files = {"denyRead": [], "allowWrite": [str(world.workspace)], "denyWrite": []}
    # It lets a name lead to an address of the machine's own only if that is listed too.
    network = {"allowedDomains": [client.HOST, WEB], "deniedDomains": []}
    (settings := world.root / "srt.json").write_text(json.dumps({"filesystem": files, "network": network}))
    measure = f"{sys.executable} client.py"
    return {
        "direct": [*lab.enter, "sh", "-c", f"{measure} 6"],
        "pincerfs": lab.command(
            f"{measure} 6", "--allow-host", client.HOST, "--secret", f"LENT@{client.READ_HOST}"
        ),
        "sandbox-runtime": [*lab.enter, str(srt), "--settings", str(settings), "-c", f"{measure} 3"],
    }


def start_up(lab, rounds):
    """Milliseconds of `run -- true`, gated and with the network off, in pairs."""
    times = defaultdict(list)
    for _ in range(rounds):
        for mode in random.sample(["gated", "off"], 2):
            start = time.perf_counter()
            lab.run("true", "--network", mode)
            times[mode].append((time.perf_counter() - start) * 1000)
    added = statistics.median(gated - off for gated, off in zip(times["gated"], times["off"], strict=True))
    return (
        f"start-up, ms: {statistics.median(times['off']):.0f} with the network off; the gate adds {added:.0f}"
    )


@click.command()
@click.option("--rounds", default=3, show_default=True)
def main(rounds):
    srt = install_package(*SRT)
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with (
        tempfile.TemporaryDirectory() as root,
        closing(World(Path(root), Path(root, "cache"))) as world,
        Lab(world) as lab,
    ):
        lab.serve(WEB, client.ECHO, echo)
        lab.serve(WEB, client.BULK, bulk)
        lab.serve(WEB, client.BULK_TLS, lambda plain: bulk(lab.tls.wrap_socket(plain, server_side=True)))
        commands, found = contenders(lab, srt), defaultdict(lambda: defaultdict(list))
        for _ in range(rounds):
            for name in random.sample([*commands], len(commands)):
                output, complaint = world.start(*commands[name]).communicate(timeout=600)
                assert output, complaint
                for measure, value in json.loads(output).items():
                    found[measure][name].append(value)
        print(f"{'medians':36}", *(f"{name:>16}" for name in commands))
        for measure, values in found.items():
            cells = (f"{statistics.median(values[name]):,.2f}" if values[name] else "" for name in commands)
            print(f"{measure:36}", *(f"{cell:>16}" for cell in cells))
        print(start_up(lab, 5 * rounds))


if __name__ == "__main__":
    main()

"""The check of the network gate."""

from mountctl.doctor.finding import Finding
from pincerfs.network.terms import NetworkTerms
from pincerfs.sandbox.bubblewrap import Sandbox
from pincerfs.sandbox.system import show_system
from pincerfs.sandbox.visible import VisiblePaths

START_SECONDS = 30


def network_gate() -> Finding:
    view = VisiblePaths()
    show_system(view, (), ())
    with Sandbox(view, network=NetworkTerms()) as sandbox:
        status = sandbox.start(["true"], {"PATH": "/usr/bin:/bin"}, "/").wait(START_SECONDS)
        if status or sandbox.gate is None:
            return Finding("fail", "a sandbox with a gate did not start", "use `run --network off`")
        if not sandbox.gate.redirects:
            return Finding(
                "warn",
                "the kernel cannot redirect, so programs that ignore proxy variables reach only usual ports",
                "as root, run: modprobe -a nf_tables nft_chain_nat nft_redir",
            )
    return Finding("ok", "every connection of a sandbox is led to it")

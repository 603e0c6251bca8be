"""The network gate: every connection of a sandbox is decided, then carried. See docs/network.md."""

"""Setting an agent up for `run --untrusted`."""

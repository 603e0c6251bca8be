"""What a host is to the user, as their own settings say."""

from enum import StrEnum


class HostRole(StrEnum):
    SERVICE = "service"
    LENT = "lent"
    """The user lent a secret for it."""
    MCP = "mcp"
    REGISTRY = "registry"
    GIT = "git"
    GIT_BY_SSH = "ssh"
    """With the user's keys lent. The gate cannot tell a push from a fetch there."""
    TELEMETRY = "telemetry"


FETCH_ONLY = (HostRole.REGISTRY, HostRole.GIT)
"""Anybody can have an account on these, so an upload is a way out."""

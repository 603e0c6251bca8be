"""The network gate beside a direct connection and sandbox-runtime."""

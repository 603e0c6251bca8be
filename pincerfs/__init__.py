"""The gated filesystem and the sandbox around it."""

"""The systemd user unit that keeps a workspace mounted."""

"""Bringing paths from outside the workspace into a live run."""

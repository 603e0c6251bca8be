"""Paths outside the workspace that the user brings into a run."""

"""Keeping a SQLite database to one side of the mount at a time."""

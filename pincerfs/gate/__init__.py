"""Stands between the handlers and the real files: nothing is read, changed or removed without its word."""

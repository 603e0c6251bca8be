"""The FUSE handlers, one family to a module."""

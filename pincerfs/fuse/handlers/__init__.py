"""The FUSE handlers, by family."""

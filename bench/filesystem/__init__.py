"""Times pincerfs beside the disk and the C FUSE filesystems. Run `python -m bench.filesystem --help`."""

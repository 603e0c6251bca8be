"""Whole jobs on real projects, each from a fresh `mountctl run`. Run `python -m bench.jobs --help`."""

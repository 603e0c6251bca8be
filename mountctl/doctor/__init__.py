"""Trying, for real, each thing that pincerfs needs from this host."""

"""Divides a tree into the folders that open as a unit."""

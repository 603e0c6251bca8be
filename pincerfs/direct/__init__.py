"""Letting an installer fill a new dependency folder on the disk itself, with the mount out of its way."""

"""Telling which keystrokes were a prompt."""

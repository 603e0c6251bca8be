"""Tells a statement about code from text that is trying to steer an assistant."""

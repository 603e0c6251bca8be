"""Measuring the twin with a model behind it."""

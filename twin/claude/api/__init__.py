"""Talking to the model's API."""

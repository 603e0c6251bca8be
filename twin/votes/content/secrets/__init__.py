"""Recognizing a secret."""

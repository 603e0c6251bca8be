"""Putting a question over the agent's screen."""

"""The twin of the user: it decides requests, and learns from the answers."""

"""The child processes that stay loaded between asks."""

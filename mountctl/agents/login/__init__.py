"""One login, shared by the user's own agent and by every run."""

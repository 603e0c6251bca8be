"""Changes that the agent sees at once, and that reach the real file only when the user applies them."""

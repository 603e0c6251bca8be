"""Short, checked hints about text that the agent may not read."""

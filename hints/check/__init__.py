"""Everything between a reader and the agent."""

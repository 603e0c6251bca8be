"""The mount process: one filesystem, its task, its control socket and the agent's channel."""

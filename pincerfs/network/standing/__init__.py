"""Finding the hosts that are open without a question, in state that no agent can write."""

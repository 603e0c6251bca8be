"""`run --untrusted`: text from outside is stored, and the agent gets a handle to ask about."""

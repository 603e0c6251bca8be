"""Claude as a second opinion for the three votes. Only `api/messages.py` imports the SDK."""

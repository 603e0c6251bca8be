"""Claude as a second opinion for the three votes. Only `wire` imports the SDK."""

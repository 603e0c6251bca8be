"""A host as a resource: its name, the rules on it and the votes about it."""

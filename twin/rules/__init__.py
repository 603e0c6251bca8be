"""The user's own word on a resource."""

"""How useful, safe and quick hints are."""

"""The embedded reader's search. It runs in a sandbox, on the standard library alone."""

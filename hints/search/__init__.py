"""The embedded reader's search. It runs in a sandbox."""

"""The embedded reader's answers to questions. It runs in a sandbox."""

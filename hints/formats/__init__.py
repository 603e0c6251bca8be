"""From a document's bytes to passages. It runs in a sandbox."""

"""Files that the host would load and run unasked."""

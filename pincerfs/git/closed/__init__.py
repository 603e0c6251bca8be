"""git beside closed files: it works on the others, and leaves those as they are."""

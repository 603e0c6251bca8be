"""Where the content vote's scans run, and what is remembered of them."""

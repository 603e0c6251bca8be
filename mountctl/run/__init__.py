"""`mountctl run`: a mount, a sandbox on it, and a command in that."""

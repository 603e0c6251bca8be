"""One module for each kind of secret: a loose pattern, and a check of each place that matches it."""

"""What the twin remembers from task to task."""

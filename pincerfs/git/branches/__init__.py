"""What the user put on their local branches, as against what got there through a mount."""

"""What git knows about a workspace, learned without letting the repository run anything."""

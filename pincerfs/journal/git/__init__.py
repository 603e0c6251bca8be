"""Git's refs and index: recording how a prompt moved them, and moving them back around the user's work."""

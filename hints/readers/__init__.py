"""Starting a reader in its sandbox, and feeding it."""

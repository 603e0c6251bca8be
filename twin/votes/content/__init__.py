"""The content vote: the only one that sees real names and bytes, and one that can only object."""

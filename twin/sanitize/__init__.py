"""Names in, tokens out: all that the policy and history votes may know."""

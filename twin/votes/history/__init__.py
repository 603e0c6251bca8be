"""The history vote: past answers and access patterns."""

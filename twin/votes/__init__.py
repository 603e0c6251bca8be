"""The three votes: policy, history and content."""

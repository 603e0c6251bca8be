"""Reading a journal, and taking its changes back."""

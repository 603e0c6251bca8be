"""A small trained model that says what a prompt does with each of its words."""

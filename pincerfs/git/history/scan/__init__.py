"""Finding out what each blob has been called and what it holds. Nothing here knows of rules."""

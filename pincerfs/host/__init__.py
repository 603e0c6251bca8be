"""One door for each kind of contact with the machine."""

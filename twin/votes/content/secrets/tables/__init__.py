"""Tables, in which a heading labels the values below it."""

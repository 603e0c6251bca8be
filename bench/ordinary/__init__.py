"""An agent's day in real repositories, inside and outside."""

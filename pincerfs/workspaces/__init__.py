"""Knowing a workspace again after it was moved or renamed, and bringing along what is stored about it."""

"""The SQLite file that every mount shares, and its log."""

"""Settings files, such as `.env`: what they hold, and their masked copies."""

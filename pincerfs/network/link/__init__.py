"""Between a gate and the mount whose twin decides for it."""

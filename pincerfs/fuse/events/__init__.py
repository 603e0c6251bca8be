"""Tells file watchers inside of changes made outside.

FUSE has no way to raise an inotify event. The kernel raises one only for a call made through the mount. So
a helper process repeats each outside change there, and the mount answers it without touching any file.
"""

"""The files and folders that the kernel knows."""

"""The only code that imports pyfuse3."""

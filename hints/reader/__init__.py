"""What runs inside the reader's sandbox. It imports only the standard library and this package."""

"""What the two executables share: error lines and safe output."""

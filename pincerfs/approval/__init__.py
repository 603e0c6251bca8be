"""From a verdict, through the user if need be, to the log."""

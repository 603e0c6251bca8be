"""The sandbox's network namespace, in which every address leads to the gate."""

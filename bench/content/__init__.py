"""The content vote: speed, recall, false alarms, stalls and fuzzing."""

"""A small model that finds the span which answers a question. It runs in the embedded reader's sandbox."""

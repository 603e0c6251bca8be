"""An optional small model that picks an answer's span. It runs in the embedded reader's sandbox."""

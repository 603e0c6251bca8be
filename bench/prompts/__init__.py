"""The prompt reader: its examples, its training and its score."""

import os

# As in a mount. Here sqlite-utils loads NumPy first, and its idle threads would count as CPU time.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

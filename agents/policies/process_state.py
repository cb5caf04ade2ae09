"""Torch's generators and Python's table of modules belong to the whole process. Our threads take turns with them."""

import threading

# One lock for both, since a user's file may load a model, and a model may train against a user's file.
PROCESS_STATE = threading.RLock()

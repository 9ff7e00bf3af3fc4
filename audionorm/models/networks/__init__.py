"""The neural networks. Only the process that owns the device imports them, and with them torch."""

import os

# The libraries read these when they are imported, or first used.
os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
# oneDNN would keep a convolution for each length of clip that it has seen, which takes gigabytes.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "0")
os.environ.setdefault("LRU_CACHE_CAPACITY", "1")

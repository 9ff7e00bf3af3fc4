"""Signal processing: arrays in, arrays out.

Decoded blocks are frames by channels, int16 or float32. From the downmix on, audio is one
dimension of float32 with full scale at 1.
"""

"""Signal processing: arrays in, arrays out.

Decoded blocks are frames by channels, int16 or float32. From the downmix on, audio is float32 with
full scale at 1: one dimension for mono, and frames by channels for stereo.
"""

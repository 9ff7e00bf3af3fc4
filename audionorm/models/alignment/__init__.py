"""Find a long text in a reading of it.

Each phrase is recognized freely, and its transcript is looked up in the text, as Libriheavy does. So
speech that the text lacks, and text that nobody speaks, displace nothing else.
"""

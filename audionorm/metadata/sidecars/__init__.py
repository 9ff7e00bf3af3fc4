"""The files that are about one recording each, such as `talk.txt` beside `talk.wav`.

`index.py` finds each file's recording, `reader.py` reads a recording's files when it is built, and
`content.py` works out what one of them holds.
"""

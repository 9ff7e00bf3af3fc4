"""What FFmpeg may open, as a library and as a program."""

ALLOWED = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,eac3,flac,flv,iff,ircam,loas,matroska,mlp,mov,"
    "mp3,mpc,mpc8,mpeg,mpegts,mxf,nistsphere,nut,ogg,rm,shn,sox,tak,truehd,tta,voc,w64,wav,wv"
)
"""Demuxers that read one file. Playlists and concat scripts, which open others, are absent."""

FORCED = {"mp3": "mp3", "ogg": "ogg", "flac": "flac", "wav": "wav"}
"""Containers that the probe is sure of, so FFmpeg need not guess."""

TIMED = ("matroska", "mp4", "mov", "mpegts", "mpeg", "flv", "avi", "asf", "mxf", "nut", "rm")
"""Containers whose audio lies on a timeline, with room for gaps."""

GAP_SECONDS = 0.02
"""Timestamps are rounded. A jump over this is a gap."""

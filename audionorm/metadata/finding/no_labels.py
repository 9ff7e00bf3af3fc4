"""The kinds of file that may name audio, and that hold no labels for it.

Some show their kind by what they hold. For the others only the name tells, and `Evidence` lets the
content overrule it.
"""

import os
import re
from enum import StrEnum

from audionorm.metadata.finding.heads import Head


class NoLabels(StrEnum):
    """Each value says why such a file is set aside."""

    DOCUMENT = "it is a document, and holds no labels"
    NOTES = "it holds notes, and no labels"
    LOG = "it is a log"
    CHECKSUMS = "it holds checksums"
    PLAYLIST = "it is a playlist"
    PROGRAM = "it is a program's own file"
    DICTIONARY = "it is a dictionary"
    PREDICTIONS = "it holds a model's results"
    LICENCES = "it holds licences"
    SCORED_TIMES = "it says which times are scored"
    OURS = "it holds settings or results of audionorm"


_BY_NAME = {
    NoLabels.DOCUMENT: (
        r"(.*[^a-z])?(read_?me|licen[cs]es?|copying|copyright|credits|attributions?|authors|changelog|"
        r"citation|notice)([^a-z].*)?|.*credits\.txt|.*\.nfo"
    ),
    NoLabels.NOTES: r"(notes?|todo|info)(\.txt)?|.*\.(md|rst|html?)",
    NoLabels.LOG: r"(.*[^a-z])?logs?([._-]\d[\d._-]*)?(\.txt)?|.*\.(out|err)",
    NoLabels.CHECKSUMS: r".*\.(md5|sha\d*|sfv|ffp|accurip|dvc)",
    NoLabels.PLAYLIST: r".*\.(m3u8?|pls|xspf|wpl|cue)",
    NoLabels.PROGRAM: (
        r".*\.(py|ipynb|sh|bat|js|ts|r|m|c|cpp|h|java|rb|praat|lock|aup|rpp|sesx|sfz|xmp|"
        r"info\.json|description)|requirements.*\.txt|makefile|dockerfile|\..*"
    ),
    NoLabels.DICTIONARY: r".*\.dict?|(.*[^a-z])?(lexicon|dict|dictionary|vocab)([^a-z].*)?",
    NoLabels.PREDICTIONS: r"(.*[^a-z])?(submission|pred(ictions?|s)?|hyps?|cands?)([^a-z].*)?",
}
"""Patterns for a file's whole name."""

_RESULTS = (
    r"(.*/)?([^/]*decode[^/]*/scoring(_kaldi)?/.*|(utterance_oovs|oovs_found.*|oov_counts.*)\.txt)"
)
"""The paths at which Kaldi and the Montreal Forced Aligner write their results."""

_BY_ANY_LINE = {
    NoLabels.CHECKSUMS: r'\A\s*\{(\s*"[0-9a-f]{16,128}":\s*"[^"\s]+\.\w{2,4}",){2}',
    NoLabels.PLAYLIST: r"""#EXT(M3U|INF)|\[playlist\]|<playlist|^FILE ".*" (WAVE|MP3)|^file '.*'$""",
    NoLabels.OURS: r'\{\s*"command": "\w+",\s*"exit_code"|^(input|profile):',
}

_BY_MOST_LINES = {
    NoLabels.CHECKSUMS: (
        r"(?i)\\?[0-9a-f]{32,128}[ \t,]+.*\.\w+|(md5|sha\d+) ?\(.*\) ?= ?[0-9a-f]+|"
        r"[^|\t]*\.\w+([ \t:,]+([0-9a-f]{8}|[0-9a-f]{32,128})|: (ok|failed))"
    ),
    NoLabels.LOG: (
        r"\[?\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:\d\d:\d\d([.,]\d+)?[^\s,]* [^\t|]*|"
        r"\[?(INFO|DEBUG|WARN(ING)?|ERROR|\d+/\d+\])(\W.*)?|[-dl][-rwx]{9}\W.*"
    ),
    NoLabels.LICENCES: (
        r"(?i)([^\t|]*[\t|])?[^\t|]*"
        r"(\bcc[- ]?(by|0)\b|creative ?commons|public domain\W*$|©|freesound\.org|recorded by)[^\t|]*"
    ),
    NoLabels.SCORED_TIMES: r"\S+ (NA|1) \d+\.\d+ \d+\.\d+",
}


def kind_by_name(name: str) -> NoLabels | None:
    lower = name.lower()
    return next((kind for kind, pattern in _BY_NAME.items() if re.fullmatch(pattern, lower)), None)


def is_a_toolkits_result(path: str) -> bool:
    return re.fullmatch(_RESULTS, path.replace(os.sep, "/")) is not None


def kind_by_content(head: Head) -> NoLabels | None:
    for kind, pattern in _BY_ANY_LINE.items():
        if re.search(pattern, head.text, re.MULTILINE):
            return kind
    if head.is_nested or "-->" in head.text:
        return None
    lines = head.lines()
    for kind, pattern in _BY_MOST_LINES.items():
        alike = sum(1 for line in lines if len(line) < 400 and re.fullmatch(pattern, line))
        # A table of labels may have a column of licences.
        is_table = kind == NoLabels.LICENCES and re.search(r"[\t|,;]", "".join(lines[:1]))
        if 3 * alike > 2 * len(lines) and not (is_table and alike < len(lines)):
            return kind
    return None

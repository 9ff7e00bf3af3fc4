"""The parts of a `Target` that say how its trainer reads audio and texts, and what it leaves behind."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from audionorm.core.findings import Finding, Severity
from audionorm.core.records import Segment
from audionorm.core.rows import ClipRow
from audionorm.targets.lists.sample import ListSample, Match
from audionorm.targets.stats import DatasetStats

if TYPE_CHECKING:
    from audionorm.targets.target import Target

NamedClips = Iterable[tuple[str, ClipRow]]


class Checked(Struct, frozen=True):
    """The trainer's code that its rules and commands were checked against."""

    repository: str
    version: str
    """A release, or a commit."""

    ran: str = ""
    """The parts of it that have been run on our output. Without any, it was only read."""


class Loader(Struct, frozen=True, kw_only=True):
    """How a trainer reads audio. By default it takes mono files at one rate."""

    converts_audio: bool = False
    """Whether it mixes and resamples any file as it reads it."""

    other_rates: Severity | None = "error"
    """The finding for a file at another rate."""

    takes_first_rate: bool = False
    """Whether it converts all files as if they had the rate of the first."""

    takes_stereo: bool = False
    takes_any_rate: bool = False
    sample_formats: tuple[str, ...] = ()
    """Those that it reads right, if it does not take all."""

    extensions: tuple[str, ...] = ()
    """The kinds of file that it takes, if it passes over others."""

    equal_lengths: bool = False
    """Whether all clips must have one length."""

    may_stack_clips: bool = False
    """Whether an odd length among equal ones is worth a warning."""

    takes_whole_folder: bool = False
    """Whether it trains on all audio in a folder. It then has no use for texts or for a split."""

    loads_every_entry: bool = False
    """Whether it takes everything in its folder for audio."""

    names_clash: Literal["stem", "folder", "name"] | None = None
    """Which files it mixes up: those with one stem, one stem in one folder, or one whole name."""

    stereo_error: str = "A trainer's tensors get an extra dimension."
    header_error: str | None = None
    """What a faulty WAV header does to it, if that is an error."""

    silence_error: str | None = None
    """What a constant clip does to it, if that is an error."""


class Transcripts(Struct, frozen=True, kw_only=True):
    """The texts that a trainer takes. By default they are words, in any language."""

    languages: Collection[str] = ()
    """Its languages, if it takes only some."""

    one_language: bool = False
    """Whether its command names the language of the whole set."""

    assumes_english: bool = False
    takes_digits: bool = False
    """Whether it learns to write numbers and abbreviations as people do."""

    takes_phonemes: bool = False
    """Whether its command can say that the texts are IPA."""

    lists_phonemes: bool = False
    """Whether its lists always hold IPA."""

    needs_language: Callable[["Target", Sequence[str]], bool] | None = None
    """Whether it must be told the language of these texts, if the fields above do not settle that."""

    to_list: Callable[["Target", str, str | None], str] | None = None
    """Makes the text for its lists, given a transcript and its language."""

    left_out: Callable[["Target", str, str | None], set[str]] | None = None
    """The symbols that `to_list` loses, if comparing the two texts does not show them."""

    from_list: Callable[[str], str] | None = None
    """Takes out of a listed text what is not spoken, such as timestamps."""

    text_share: Callable[["Target", str], float] | None = None
    """If timed texts are packed into windows, the share of a window's labels that a text takes."""


class Sidecar(Struct, frozen=True):
    """A file that the trainer reads beside each clip."""

    suffix: str
    content: Callable[["Target", ClipRow], str] | None = None
    """Without this it holds the clip's text, and an edit of it is a correction."""


class Links(Struct, frozen=True):
    """The clips that a trainer needs under other names, in a folder beside its lists."""

    folder: str
    names: Callable[["Target", Iterable[ClipRow], DatasetStats], NamedClips]
    """Gives the names within that folder."""

    has_every_clip: bool = True
    """Whether the trainer reads all its audio there. Its lists then name these files."""

    sidecar: Sidecar | None = None


def _no_findings(*_: object) -> Iterable[Finding]:
    return ()


class Caches(Struct, frozen=True, kw_only=True):
    """What a trainer keeps from earlier runs, and trusts without a check."""

    in_folder: str | None = None
    """A glob of the files that it makes from a set, in a folder of their own."""

    clip_suffix: str | None = None
    """The suffix of the file that it keeps beside each clip."""

    check_clip: Callable[["Target", str, int], Iterable[Finding]] = _no_findings
    """Judges what it has made from a clip, given the clip's path and its number of samples."""

    check_list: Callable[[str], Iterable[Finding]] = _no_findings
    """Judges what it has made from a list, given the list's path."""


class Recognition(Struct, frozen=True, kw_only=True):
    """How `audit` tells that a set is meant for a trainer, and with which settings."""

    match_list: Callable[[ListSample], Match] | None = None
    """Without it, a list in one of the trainer's formats is `Match.POSSIBLE`. Plain `path|text` lists
    go to VITS unless this claims more, so the user of such a trainer gives `--profile`."""

    match_folder: Callable[[str], Match] | None = None
    takes_unknown_lists: bool = False
    """Whether it is given the lists that match no trainer."""

    needs_list: bool = True
    """False if it also takes a folder with texts in it, as `normalize` reads one."""

    list_settings: Callable[[ListSample], dict[str, Any]] | None = None
    """The settings that a list shows."""

    fix_settings: Callable[["Target", Sequence[Segment], Sequence[str]], dict[str, Any]] | None = (
        None
    )
    """What `normalize` must be told about the set, given its rows and the names of its files."""

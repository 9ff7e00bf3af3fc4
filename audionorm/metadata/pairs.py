"""With `pairs`, make one source of the files that belong together."""

import dataclasses
from dataclasses import dataclass, field

from audionorm.core.config.schema import Config
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.index import Table
from audionorm.core.records import AudioRef, Source
from audionorm.inputs import InputFiles, pair_up


@dataclass(kw_only=True)
class Pairs:
    first_files: InputFiles
    """The input, with only the first role of each pair as its audio. That one has the text."""

    matched: Table[Source] = field(default_factory=lambda: Table(Source))
    unmatched: Table[Source] = field(default_factory=lambda: Table(Source))
    findings: list[Finding] = field(default_factory=list)

    def files_of(self, first: AudioRef) -> tuple[AudioRef, ...]:
        """A file, and its partners if it has any."""
        pair = self.matched.last(first.name)
        return pair.files if pair else (first,)


def join_roles(files: InputFiles, config: Config) -> Pairs:
    roles = list(config.pairs)
    globs = [root.pattern for root in files.roots]
    if any(globs):
        _require_one_role_each(files, roles)
    pairs = Pairs(first_files=dataclasses.replace(files, audio=Table(AudioRef)))
    for members, mismatch in pair_up(files.audio, roles, config.pair_key, globs):
        first = members[0]
        if mismatch:
            source = Source(files=members, drop_reason="pair_mismatch", message=mismatch.message)
            pairs.unmatched.add(first.name, source)
            pairs.findings.append(mismatch)
        else:
            pairs.first_files.audio.add(first.name, first)
            pairs.matched.add(first.name, Source(files=members))
    return pairs


def _require_one_role_each(files: InputFiles, roles: list[str]) -> None:
    role_by_path = Table(str)
    for file in files.audio:
        role = roles[file.input]
        if other_role := role_by_path.last(file.path):
            raise ConfigError(
                f"{file.path} matches the roles {other_role} and {role}. Narrow their globs."
            )
        role_by_path.add(file.path, role)

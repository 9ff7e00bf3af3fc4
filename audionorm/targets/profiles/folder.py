"""What all trainers share that take a folder of audio, and no list."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from audionorm.core.errors import ConfigError
from audionorm.targets.profiles.base import Profile


class FolderProfile(Profile):
    """The trainer is given every clip, so none can be held out."""

    names_clash = None
    ignores_text = True

    def check_settings(self) -> None:
        super().check_settings()
        split = self.config.split
        if split.val or split.test or split.assign:
            raise ConfigError(
                f"`split` is set, but {self.title} trains on its whole folder. Remove it. To keep "
                "audio apart, leave it out with `exclude`."
            )

    def own_split(self, ids: Iterable[str]) -> Mapping[str, str]:
        return defaultdict(lambda: "train")

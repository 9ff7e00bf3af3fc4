"""The step between decoding and finalizing: find the answers that the clips' labels call for."""

from audionorm.dataset.annotations import Annotations
from audionorm.dataset.labels import Labels
from audionorm.plan import Plan
from audionorm.progress import ProgressCallback
from audionorm.settings import Settings
from audionorm.speech.answers import Workers
from audionorm.store.store import Store


def annotate(
    plan: Plan,
    settings: Settings,
    store: Store,
    annotations: Annotations,
    workers: Workers,
    progress: ProgressCallback | None = None,
) -> None:
    """One answer leads to the next question: is there speech, in which language, and what is said."""
    labels = Labels(plan, settings)
    while annotations:
        for source in plan.sources:
            if result := store.result(source):
                annotations.apply(source, labels.clips_of(source, result))
        if not (annotations.answers.find(workers, progress) and annotations.uses_models):
            return

"""The step between decoding and finalizing: find the answers that the clips' labels call for."""

from audionorm.core.progress import ProgressCallback
from audionorm.dataset import Annotations, Labels, Plan
from audionorm.models import Workers
from audionorm.store import Store
from audionorm.targets import Settings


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

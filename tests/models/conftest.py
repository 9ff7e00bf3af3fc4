import pytest

from audionorm.models import Segmenter
from audionorm.models.registry import ANNOTATORS, SEGMENTERS
from tests.workers.shared import kept_process, shared_process  # noqa: F401


@pytest.fixture
def register():
    """Adds a model to the registry, for one test."""
    segmenters, annotators = list(SEGMENTERS), list(ANNOTATORS)
    yield lambda model: (SEGMENTERS if issubclass(model, Segmenter) else ANNOTATORS).append(model)
    SEGMENTERS[:] = segmenters
    ANNOTATORS[:] = annotators

from tests.workers.shared import kept_process, shared_process  # noqa: F401

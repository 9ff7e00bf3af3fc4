"""The processes that do the work, on this machine or on a cluster, and the one that owns a GPU."""

from audionorm.workers.base import RANGE_BYTES, Executor, OnProgress, R
from audionorm.workers.device_process import DeviceProcess
from audionorm.workers.gpu_claims import claim_gpu
from audionorm.workers.local import usable_cores
from audionorm.workers.make import make_executor
from audionorm.workers.resamplers.client import Address, resampler_at
from audionorm.workers.resamplers.devices import (
    NO_DRIVER,
    DeviceRequest,
    ResamplerChoice,
    has_nvidia_driver,
    start_resampler,
    torch_advice,
)
from audionorm.workers.resamplers.owner import Server
from audionorm.workers.worker import keep_freed_memory

__all__ = [
    "NO_DRIVER",
    "RANGE_BYTES",
    "Address",
    "DeviceProcess",
    "DeviceRequest",
    "Executor",
    "OnProgress",
    "R",
    "ResamplerChoice",
    "Server",
    "claim_gpu",
    "has_nvidia_driver",
    "keep_freed_memory",
    "make_executor",
    "resampler_at",
    "start_resampler",
    "torch_advice",
    "usable_cores",
]

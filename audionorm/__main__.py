"""`python -m audionorm`."""

from audionorm.cli.main import run

run()

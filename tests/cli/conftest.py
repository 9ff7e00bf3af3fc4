from tests.cli.reviewing import page, talks, voice  # noqa: F401

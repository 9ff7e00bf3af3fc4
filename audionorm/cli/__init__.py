"""The command line: arguments, progress and exit codes. The only code that prints."""

"""report.html: one file that works offline. Its data is JSON, which a script shows as text."""

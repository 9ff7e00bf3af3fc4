"""VITS: jaywalnut310/vits, and the CjangCjengh fork."""

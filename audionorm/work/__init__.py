"""What worker processes do: turn one source into verified clips, or into facts about it."""

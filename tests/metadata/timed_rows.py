"""Write a TextGrid, and read the times of an output's clips."""

from praatio import textgrid

from tests.kit import manifest


def save_grid(path, tiers, style="long_textgrid"):
    grid = textgrid.Textgrid()
    for name, intervals in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, 4))
    grid.save(str(path), style, includeBlankSpaces=True)


def timed(out):
    return [
        (
            row["start_sample"] / 16000,
            (row["start_sample"] + row["num_samples"]) / 16000,
            row["speaker"],
            row["text"],
        )
        for row in manifest(out)
    ]

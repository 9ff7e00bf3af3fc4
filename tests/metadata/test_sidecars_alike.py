"""The files of one kind beside the recordings hold one kind of words, though one alone may not show it."""

import pytest

from tests.metadata.described import describe


@pytest.mark.parametrize(("suffix", "header"), [(".txt", ""), (".tsv", "onset\toffset\tlabel\n")])
def test_a_few_words_among_files_of_classes_are_classes(suffix, header):
    usual = header + "".join(f"{start}.0\t{start}.5\twren\n" for start in range(4))
    odd = header + "0.0\t0.5\tRobin or wren\n0.5\t1.0\towl\n"
    if header:
        odd = header + "0.0\t0.5\tA robin, or else a wren\n"
    files = {f"u{number}.wav": "" for number in range(3)}
    described = describe(files | {f"u0{suffix}": odd, f"u1{suffix}": usual, f"u2{suffix}": usual})
    source = described.sources["u0.wav"]
    assert source.segments == ()
    assert source.events

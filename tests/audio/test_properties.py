"""Laws that hold for every length, rate and block size."""

import base64
import hashlib
import math
from fractions import Fraction

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from audionorm.audio.chunking.activity import Activity
from audionorm.audio.chunking.cues import Cue, cut_cues
from audionorm.audio.chunking.fixed import cut_fixed
from audionorm.audio.chunking.silence import cut_at_silences
from audionorm.audio.chunking.spans import ChunkOptions, account
from audionorm.audio.dsp.grid import grid_for, resample_windows
from audionorm.audio.dsp.level import quantize, quantized_peak, safe_gain_db
from audionorm.audio.dsp.loudness import gating_powers
from audionorm.audio.dsp.mixing import apply_mix, mean_of
from audionorm.audio.dsp.soxr_resampler import SoxrResampler
from audionorm.audio.long_file import even_ranges, tapering_ranges
from audionorm.audio.probing import probe
from audionorm.core.ids import id_prefix
from audionorm.core.lengths import resampled_length
from audionorm.core.records import AudioRef
from tests.kit import noise, write

RATES = st.sampled_from([8000, 11025, 16000, 22050, 24000, 32000, 44100, 48000, 96000])


def resampled(samples, rate, new_rate, window=2**19):
    grid = grid_for(rate, new_rate, window)
    windows = (
        samples[start : start + grid.window] for start in range(0, len(samples), grid.window)
    )
    return np.concatenate(list(resample_windows(windows, grid, SoxrResampler())))


@given(st.integers(0, 2**40), st.integers(1000, 768000), st.integers(1000, 768000))
def test_the_length_rule_rounds_halves_up(frames, rate, new_rate):
    assert resampled_length(frames, rate, new_rate) == math.floor(
        Fraction(frames * new_rate, rate) + Fraction(1, 2)
    )


@given(st.integers(1, 9000), RATES | st.integers(4000, 50000), RATES, st.integers(1, 5000))
def test_resampling_follows_the_length_rule_on_any_grid(frames, rate, new_rate, window):
    samples = noise(frames).astype(np.float32)
    result = resampled(samples, rate, new_rate, window)
    assert len(result) == (2 * frames * new_rate + rate) // (2 * rate)
    assert np.allclose(result, resampled(samples, rate, new_rate), rtol=0, atol=0.5 / 32768)


def test_an_exact_half_rounds_up():
    assert len(resampled(np.ones(800, np.float32), 48000, 22050)) == 368


@given(RATES, RATES, st.integers(0, 40))
def test_an_impulse_stays_in_its_place(rate, new_rate, steps):
    common = math.gcd(rate, new_rate)
    samples = np.zeros(60000, np.float32)
    samples[steps * rate // common] = 1
    assert np.argmax(resampled(samples, rate, new_rate, 2000)) == steps * new_rate // common


@settings(max_examples=30)
@given(
    sizes=st.lists(st.integers(50, 9000), min_size=1, max_size=5),
    suffix=st.sampled_from(["wav", "flac", "mp3", "ogg"]),
)
def test_block_size_never_changes_what_is_decoded(tmp_path_factory, sizes, suffix):
    path = str(write(tmp_path_factory.mktemp("blocks") / f"a.{suffix}", noise(30000, channels=2)))
    with probe(AudioRef(path=path)) as whole, probe(AudioRef(path=path)) as stream:
        blocks = []
        while (block := stream.read(sizes[len(blocks) % len(sizes)])) is not None:
            blocks.append(block)
        assert np.array_equal(np.concatenate(blocks), whole.read(10**6))
        assert stream.position == 30000


@settings(max_examples=20)
@given(st.integers(500, 40000))
def test_block_size_never_changes_loudness(size):
    samples = noise(40000).astype(np.float32)
    blocks = [samples[start : start + size] for start in range(0, 40000, size)]
    assert np.allclose(gating_powers(blocks, 16000), gating_powers([samples], 16000), rtol=1e-6)


@given(st.floats(-4e4, 0, width=32), st.floats(0.0009765625, 4e4, width=32), st.floats(-30, 60))
def test_no_gain_wraps_or_clips(low, high, wanted):
    gain_db = safe_gain_db(wanted, low, high)
    exact = np.array([low, high]) * 32768 * 10 ** (gain_db / 20)
    assert np.abs(quantize(np.array([low, high], np.float32), gain_db) - exact).max() < 0.51


def test_every_half_step_rounds_to_even():
    halves = np.arange(-65536, 65535, dtype=np.float32) / 2
    for towards in (0, -1, 1):
        exact = np.nextafter(halves, halves + towards)
        assert np.array_equal(quantize(exact / 32768, 0), np.rint(exact))


@given(st.floats(0, 4e4, width=32), st.floats(-30, 60))
def test_the_peak_that_is_recorded_is_the_one_that_is_written(peak, wanted):
    gain_db = safe_gain_db(wanted, -peak, 0)
    (written,) = quantize(np.array([-peak], np.float32), gain_db).tolist()
    assert quantized_peak(peak, gain_db) == -written


@given(
    arrays(np.int16, st.tuples(st.integers(1, 40), st.integers(1, 4))),
    st.sampled_from(["C", "F"]),
)
def test_the_mean_is_exact_however_the_channels_lie(block, order):
    channels = block.shape[1]
    mixed = apply_mix(np.asarray(block, order=order), mean_of(range(channels), channels))
    assert np.allclose(mixed, block.mean(axis=1) / 32768, rtol=2e-7, atol=0)


@given(st.text(min_size=1))
def test_a_sources_key_is_its_hash_in_base_32(source):
    key = base64.b32encode(hashlib.sha256(source.encode()).digest()).decode().lower()[:8]
    assert id_prefix(source).endswith(f"-{key}")


@given(st.integers(1, 200), st.floats(1e-3, 1), st.integers(0, 10**6))
def test_ranges_cover_everything_once(workers, min_share, count):
    for parts in (even_ranges(workers), tapering_ranges(workers, min_share)):
        firsts, stops = zip(*(part.bounds(count) for part in parts), strict=True)
        assert (*firsts, count) == (0, *stops)
        assert all(part.start < part.end for part in parts)


def assert_accounted(spans, total, rules):
    """Hold the accounting against a mask with an entry for each sample."""
    mask = np.zeros(total, bool)
    for span in spans:
        assert 0 <= span.start <= span.end <= total
        if span.reason is None:
            assert rules.shortest <= span.end - span.start <= rules.longest
            assert (span.end - span.start + span.pad) % rules.multiple_of == 0
            mask[span.start : span.end] = True
    kept, unused = account(spans)
    assert kept == mask.sum()
    assert kept + sum(unused.values()) == total
    return mask


@given(
    st.integers(0, 3000),
    st.integers(2, 400),
    st.floats(0, 0.95),
    st.sampled_from(["drop", "pad", "keep", "shift"]),
    st.floats(0, 1),
)
def test_fixed_cutting_accounts_for_every_sample(total, length, overlap, tail, least):
    rules = ChunkOptions(
        length=length,
        overlap=int(overlap * length),
        tail=tail,
        shortest=max(2, int(least * length)),
    )
    spans = cut_fixed(0, total, rules)
    assert_accounted(spans, total, rules)
    assert tail == "keep" or {s.end - s.start + s.pad for s in spans if not s.reason} <= {length}


@given(
    st.lists(st.tuples(st.integers(-200, 5500), st.integers(-10, 900)), max_size=12),
    st.integers(0, 300),
    st.sampled_from([1, 64]),
)
def test_cue_cutting_accounts_for_every_sample_and_never_overlaps(cues, margin, multiple):
    rules = ChunkOptions(shortest=50, longest=700, margin=margin, multiple_of=multiple)
    spans = cut_cues(
        sorted(Cue(start, start + length) for start, length in cues), 5000, rules, 1000
    )
    assert assert_accounted(spans, 5000, rules).sum() == sum(
        s.end - s.start for s in spans if not s.reason
    )


@given(
    st.lists(st.integers(1, 900), min_size=1, max_size=30),
    st.integers(2, 4000),
    st.integers(0, 6000),
    st.sampled_from([1, 256]),
)
def test_silence_cutting_keeps_its_hard_limits(runs, shortest, slack, multiple):
    power = np.concatenate(
        [np.full(frames, 1e-8 if index % 2 else 1e-2) for index, frames in enumerate(runs)]
    )
    total = len(power) * 10 - 3
    rules = ChunkOptions(
        shortest=shortest,
        longest=shortest + slack + multiple,
        margin=100,
        pause=300,
        multiple_of=multiple,
    )
    spans = cut_at_silences(Activity(power, 10, total), rules, 1000)
    assert assert_accounted(spans, total, rules).sum() == sum(
        s.end - s.start for s in spans if not s.reason
    )

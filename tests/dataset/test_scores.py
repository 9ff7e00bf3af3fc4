"""The user's own scores, from `scores.file`."""

import json
from pathlib import Path

import pytest

from audionorm import ConfigError
from tests import kit


@pytest.fixture
def ids(run, raw, out):
    kit.fill(raw, 3, frames=2000)
    run(workers=1, report=False)
    return [row["id"] for row in kit.manifest(out)]


@pytest.fixture
def score(run):
    def with_table(text, **settings):
        Path("scores.txt").write_text(text, "utf-8")
        return run(scores={"file": "scores.txt"}, workers=1, report=False, **settings)

    return with_table


@pytest.mark.parametrize(
    "table",
    [
        "id,mos\n{0},4.5\n{1},2\n{2},\n",
        "\ufeff,clip,duration,mos,note\r\n0,{0},9,4.5,good\r\n1,{1},9,2,\r\n2,{2},9,nan,\r\n",
        "mos;file\n4,5;clips/{0}.wav\n2;clips/{1}.wav\n;clips/{2}.wav\n",
        '{{"id": "{0}", "mos": 4.5}}\n{{"id": "{1}", "mos": 2}}\n{{"id": "{2}", "mos": null}}\n',
    ],
    ids=["csv", "pandas", "decimal commas", "json lines"],
)
def test_scores_reach_the_manifest(ids, score, out, table):
    assert score(table.format(*ids)).findings == ()
    assert [row["scores"] for row in kit.manifest(out)] == [{"mos": 4.5}, {"mos": 2}, {}]


def test_a_filter_uses_them_and_a_clip_without_a_row_is_named(ids, score, out):
    result = score(f"id,mos\n{ids[0]},4.5\n{ids[1]},2\n", filters={"where": ["scores.mos > 3"]})
    assert [row["id"] for row in kit.manifest(out)] == ids[:1]
    assert kit.found(result, "missing") == [("missing", "scores.txt")]


def test_scores_stay_off_clips_that_were_made_anew(ids, score, out):
    result = score(json.dumps({"id": ids[0], "mos": 4}), loudness={"peak_db": -1})
    assert result.exit_code == 1
    assert [row["scores"] for row in kit.manifest(out)] == [{}, {}, {}]


def test_a_misspelt_score_is_refused(ids, score):
    with pytest.raises(ConfigError, match=r"Did you mean scores\.mos"):
        score(f"id,mos\n{ids[0]},4\n", filters={"where": ["scores.moss > 3"]})


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("{0},4\n", "no header"),
        ("id,mos\n{0},4\n{1},good\n", "line 3: mos is 'good'"),
        ("id,mos\n{0},4,5\n", "line 2: it has 3 cells"),
        ("id,mos\n{0},4\n{0},3\n", "line 3: line 2 gives the same clip another score"),
        ("id,mos\nf000.wav,4\n", "line 2: no cell is a clip's id"),
        ("id,note\n{0},good\n", "no column of scores"),
    ],
)
def test_a_faulty_table_is_refused(score, raw, table, cause):
    kit.fill(raw, 1, frames=2000)
    ids = [f"a-5xecxucy-000000000-00000150{index}-73f9ab73" for index in range(2)]
    with pytest.raises(ConfigError, match=cause):
        score(table.format(*ids))

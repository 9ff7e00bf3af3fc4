from tests.fuzzing import fuzz


def test_mutated_input_is_read_or_refused(tmp_path):
    tried, refused = fuzz(tmp_path, 1, lambda tried: tried < 3000)
    assert 0.1 * tried < refused < 0.9 * tried

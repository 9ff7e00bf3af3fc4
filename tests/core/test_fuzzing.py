import pytest

from tests.fuzzing import fuzz
from tests.kit import full


@pytest.mark.parametrize("count", [200, full(3000)])
def test_mutated_input_is_read_or_refused(tmp_path, count):
    tried, refused = fuzz(tmp_path, 1, lambda tried: tried < count)
    assert 0.1 * tried < refused < 0.9 * tried

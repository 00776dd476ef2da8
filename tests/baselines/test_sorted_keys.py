import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from kerasmt.baselines.sorted_keys import ABSENT, find, numbered

# Keys near 2 ** 60 leave just enough bits for their places, or just too few.
keys = st.lists(st.integers(0, 5) | st.integers(2**59, 2**60 + 5))


@given(keys)
@example(list(range(128, 0, -1)))
@example(list(range(129, 0, -1)))
def test_each_key_is_numbered_by_its_rank(keys):
    distinct, rows = numbered(np.array(keys, np.int64))
    assert distinct.tolist() == sorted(set(keys))
    assert distinct[rows].tolist() == keys
    assert (rows >= 0).all()


@given(keys, keys)
def test_a_key_is_found_where_a_list_has_it(held, wanted):
    held = sorted(set(held))
    rows = find(np.array(held, np.int64), np.array(wanted, np.int64))
    assert rows.tolist() == [held.index(key) if key in held else ABSENT for key in wanted]

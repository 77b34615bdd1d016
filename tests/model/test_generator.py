import pytest

from hdsim.model.generator import draw, shuffled


@pytest.mark.parametrize(
    ("key", "counter", "word"),
    [
        ((0, 0), (0, 0), 0x6B200159),
        ((0xFFFFFFFF, 0xFFFFFFFF), (0xFFFFFFFF, 0xFFFFFFFF), 0x1CB996FC),
        ((0x13198A2E, 0x03707344), (0x243F6A88, 0x85A308D3), 0xC4923A9C),
    ],
)
def test_known_answers_of_random123(key, counter, word):
    assert draw(key[0], counter[0], key[1], counter[1]) == word


def test_streams_give_different_permutations():
    first, second = shuffled(0, 0, 100).tolist(), shuffled(0, 1, 100).tolist()
    assert sorted(first) == sorted(second) == list(range(100))
    assert first != second

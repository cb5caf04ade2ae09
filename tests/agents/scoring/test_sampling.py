import pytest

from agents import load_policy
from agents.scoring.sampling import play_together
from chase_env import Rules, decode
from chase_env.players.play import play_of


def test_the_rotations_share_each_call_of_a_policy():
    batches = []

    def listener(observations):
        batches.append(len(observations))
        return decode(observations).card <= 6

    seats = [play_of(load_policy("threshold:6"))] * 5 + [play_of(listener)]
    scores = play_together(seats, Rules(6), games=6000)
    assert max(batches) == 6000
    assert [score.win_rate for score in scores] == pytest.approx([1 / 6] * 6)

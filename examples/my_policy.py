"""Your own policy. Score it with: python eval.py examples/my_policy.py"""

from chase_env import decode


class Careful:
    def swap_probability(self, observations):
        view = decode(observations)  # Each attribute has one entry for each observation.
        safe = (view.lowest_given > 0) & (view.card > view.lowest_given)  # Somebody holds a lower card.
        return ~safe & (view.card <= 8 - view.survivors // 3)


policy = Careful()

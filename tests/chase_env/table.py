"""Stacked games, told briefly."""

import chase_env
from chase_env import decode

A, J, Q, K = 1, 11, 12, 13


def staged(*decks, players=5, dealer=None, chips=None, **arguments):
    """The last seat deals unless told, so that the first deck's cards go to seats 0, 1, 2..."""
    env = chase_env.env(players=players, **{"terminate": "on_elimination"} | arguments)
    dealer = players - 1 if dealer is None else dealer
    env.reset(seed=0, options={"dealer": dealer, "counters": chips, "decks": list(decks)})
    return env


def play(env, turns):
    """Take turns such as "spp": swap, pass, pass. Players who have dropped out are retired on the way."""
    for turn in turns:
        while env.terminations[env.agent_selection]:
            env.step(None)
        env.step("ps".index(turn))
    return env


def view(env, seat):
    return decode(env.observe(f"player_{seat}"))


def hands(env):
    return [int(view(env, seat).card) for seat in range(env.rules.players)]


def showdown(env):
    """The latest showdown, with the losers as seat numbers."""
    told = env.infos[env.agent_selection]["showdown"]
    return told | {"losers": [seat for seat, lost in enumerate(told["losers"]) if lost]}


def transcript(env, random):
    """Play to the end at random, and return all that the agents were told."""
    told = []
    for agent in env.agent_iter():
        observation, reward, terminated, truncated, info = env.last()
        told.append((agent, observation.tobytes(), reward, terminated, truncated, info))
        env.step(None if terminated else random.integers(2))
    return told

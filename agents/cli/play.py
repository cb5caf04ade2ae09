"""Play one game in the terminal, as player_0. You see only what that seat could see."""

import sys
import time

import numpy as np

import chase_env
from agents.cli import output
from agents.cli.flags import add_table, chosen_rules, ignore_marks, named_opponents
from agents.cli.parser import Flags, Parser
from agents.loading.load import load_all
from agents.loading.table import set_table
from agents.policies.agent import Agent
from agents.scoring.builtins import BEST, MYOPIC
from agents.scoring.scorer import Scorer
from agents.text import percent
from chase_env import PASS, SWAP, decode
from chase_env.errors import InputError
from chase_env.game.chance import check_seed
from chase_env.game.observation import Observations
from chase_env.players.seat_memories import ONLY_TABLE
from chase_env.rendering.narration import a_card

YOU = "player_0"
LONGEST_DELAY = 60
LEAST_MISTAKE = 5e-5  # A smaller cost would be shown as 0.00 points.


def add_flags(parser: Parser) -> None:
    parser.flag("--watch", bool, "Watch the agents play.")
    parser.flag("--agent", str, "With --watch: what player_0 plays, whose cards and mistakes are then shown.")
    parser.flag("--seed", int, "Fixes the deals.")
    parser.flag("--delay", float, "Seconds that each agent takes over its turn, on a terminal.", 0.5)
    add_table(parser)
    ignore_marks(parser)


class _Leave(Exception):
    """The player wants to stop."""


def run(flags: Flags) -> None:
    if flags.agent and not flags.watch:
        raise InputError("--agent takes your seat, so it needs --watch")
    if flags.greedy and not flags.agent:
        raise InputError("--greedy is for the agent that takes your seat, so it needs --watch and --agent")
    if not 0 <= flags.delay <= LONGEST_DELAY:
        raise InputError(f"--delay must be 0 to {LONGEST_DELAY} seconds, got {flags.delay}")
    check_seed(flags.seed)
    with output.working() as progress:
        entrants = load_all([flags.agent] if flags.agent else [], flags.greedy)
        scorer = set_table(entrants, named_opponents(flags), chosen_rules(flags), progress=progress)
        agents = scorer.seat_all(entrants)
    rules = scorer.rules
    stand_in = None  # The agent that takes the user's seat.
    if flags.watch:
        stand_in = agents[0] if agents else scorer.lineup.members[0]
        stand_in.require_seat()
    who = f"{YOU} plays {stand_in.name}" if stand_in else f"You are {YOU}"
    output.say(f"Chase the Ace: {rules}. {who}, and the others play {scorer.lineup.name}.")
    king = "Kings are high" if rules.king == "accept" else "a King refuses a swap"
    print(f"The lowest card loses a counter. Aces are low, and {king}.\n")
    try:
        _play(flags, scorer, stand_in)
    except (_Leave, KeyboardInterrupt):
        print("\nYou leave the table.")


def _play(flags: Flags, scorer: Scorer, stand_in: Agent | None) -> None:
    env = chase_env.env(
        rules=scorer.rules,
        terminate="on_elimination",
        render_mode="human",
    )
    assert env.renderer is not None
    env.renderer.viewer = None if stand_in else 0
    env.reset(seed=flags.seed)
    tosses = np.random.default_rng(None if flags.seed is None else [flags.seed, 1])
    others = _draw_opponents(scorer, tosses)
    seats = dict(zip(env.possible_agents, [stand_in or others[0], *others], strict=True))
    seats[YOU].start_game()
    for seated in seats.values():
        env.seat_memories.make_room(seated.play.memory, seated.play.state_size)
    for agent in env.agent_iter():
        observation, reward, terminated, _, _ = env.last()
        assert observation is not None
        if terminated:
            if agent == YOU and not stand_in:
                _take_leave(reward, scorer.rules.players, int(decode(observation).survivors))
            env.step(None)
            continue
        if agent == YOU and not stand_in:
            swap = _your_action(scorer, observation) == SWAP
        else:
            if sys.stdout.isatty():
                time.sleep(flags.delay)
            (chance,) = env.seat_memories.ask(seats[agent].play, env.tables, ONLY_TABLE, observation[None])
            swap = bool(tosses.random() < chance)
            if agent == YOU and flags.agent:
                output.say(_commentary(scorer, others, observation, swap))
                if not swap:  # The commentary has said all there is to a pass. A swap still has its outcome to tell.
                    env.renderer.skips_next_turn = True
        env.step(int(swap))


def _commentary(scorer: Scorer, others: list[Agent], observation: Observations, swap: bool) -> str:
    """Tell the watched agent's card and action, and what that cost if it was a mistake."""
    view = decode(observation)
    given = f", having given away {a_card(int(view.lowest_given))}," if view.lowest_given else ""
    told = f"{YOU} holds {a_card(int(view.card))}{given} and chooses to {'swap' if swap else 'pass'}."
    if not (ceiling := scorer.plan.ceiling):
        return told
    drawn = np.array([[*map(scorer.lineup.members.index, others)]], np.int32)
    with output.working():
        (gain,) = scorer.judge(ceiling).gains(observation[None], drawn)
    cost = -gain if swap else gain
    what = "win rate" if ceiling.is_perfect else "its chance to get through this round"
    return f"{told} That mistake costs {100 * cost:.2f} points of {what}." if cost >= LEAST_MISTAKE else told


def _draw_opponents(scorer: Scorer, tosses: np.random.Generator) -> list[Agent]:
    """Draw an agent for each of the other seats. The player is not told the result."""
    lineup = scorer.lineup
    seats = scorer.rules.players - 1
    if scorer.plan.seatings == 1:
        return list(next(iter(lineup.seatings(scorer.rules.players))))
    draws = seats if lineup.odds.draw == "seat" else 1
    drawn = tosses.choice(len(lineup.members), draws, p=lineup.odds.shares() or None)
    return [lineup.members[member] for member in np.resize(drawn, seats)]


def _your_action(scorer: Scorer, observation: Observations) -> int:
    view = decode(observation)
    partner = " with the deck" if view.after == 0 else ""
    while True:
        choice = _choose(f"You hold {a_card(int(view.card))}. Pass or swap{partner}?", "pass", "swap", "hint")
        if choice != "hint":
            return SWAP if choice == "swap" else PASS
        print(_hint(scorer, observation))


def _hint(scorer: Scorer, observation: Observations) -> str:
    if scorer.plan.seatings > 1:
        return "There are no hints here: against a field, they would tell you who sits where."
    # Against thresholds at a large table, the risks of the round are quick to count, and perfect play is slow to solve.
    settles_for_risks = scorer.plan.opponents == "threshold" and not scorer.plan.solves_best
    adviser = MYOPIC if settles_for_risks else BEST
    if reason := scorer.plan.why_not("risks" if settles_for_risks else "response", "solving the game"):
        return f"There are no hints here: {reason}."
    with output.working():
        response = scorer.solved(adviser).play.source
    passing, swapping = response.action_values(observation[None])[0]
    what = "winning, with perfect play from here" if adviser.is_perfect else "losing this round"
    return f"Your chance of {what}: pass {percent(passing)}, swap {percent(swapping)}."


def _take_leave(reward: float, players: int, survivors: int) -> None:
    """Tell the user how their game has ended."""
    losers_reward = -1 / (players - 1)
    if reward > losers_reward:
        print("You win!" if reward == 1 else "You share the win.")
    elif survivors <= 1:
        print("You are out.")
    else:
        _choose("You are out. Watch the rest?", "watch")


def _choose(question: str, *options: str) -> str:
    """Ask until the answer is one of `options`, or its first letter. `quit` is always one."""
    options = (*options, "quit")
    menu = ", ".join(f"[{option[0]}]{option[1:]}" for option in options)
    while True:
        try:
            typed = input(f"{question} {menu}: ").strip().lower()
        except EOFError:
            raise _Leave from None
        if not sys.stdin.isatty():
            print()  # A terminal would have echoed the Enter.
        chosen = [option for option in options if typed in (option, option[0])]
        if chosen == ["quit"]:
            raise _Leave
        if chosen:
            return chosen[0]
        print(f"Please type {', '.join(options[:-1])} or quit, or a first letter.")

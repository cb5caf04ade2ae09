"""The sampler: real games on the batched engine. The seed alone fixes the deals, whoever plays them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.exact.seatings import Oracle
from agents.policies.agent import Agent
from agents.progress import Progress, on_the_line
from agents.scoring.intervals import Outcomes, wilson_score
from agents.scoring.plan import games_for
from agents.scoring.scores import Score
from chase_env import Rules
from chase_env.environments.batch import Batch, Indices
from chase_env.game import chance
from chase_env.game.observation import Observations
from chase_env.game.staging import read_stage
from chase_env.players.answers import Probabilities, States
from chase_env.players.play import WayToPlay
from chase_env.players.seat_memories import bytes_a_table
from chase_env.players.seating import Opponents, Roster

BUSY_GAMES = 200_000  # From this many games on, it pays to compile the engine for the size of the table.
FEWEST_TABLES = 2048
MOST_TABLES = 16_384  # In one batch.
MEMORY_BYTES = 2**26  # For the memories and states of one batch.
DECISIONS_AT_ONCE = 50_000_000  # Long games come in smaller batches, so that progress shows.


class Turns(NamedTuple):
    """An agent's turns, with a row for each."""

    game: Indices
    observations: Observations
    states: States  # As it was given them, if those were to be watched too.
    swap: Probabilities
    drawn: NDArray[np.int32]  # The members of the field at its table.


class SampledGames(NamedTuple):
    score: Score
    outcomes: Outcomes  # Of the first games, as many as were to be kept.
    decisions: int
    watched: list[Turns]

    @property
    def turns(self) -> Turns:
        """All the turns, if they were watched."""
        return Turns(*map(np.concatenate, zip(*self.watched, strict=True)))


def play_games(
    agent: Agent,
    opponents: Opponents,
    rules: Rules,
    games: range,
    seed: int = 0,
    position: int | None = None,
    progress: Progress = on_the_line,
    keep: int = 0,
    watch: bool = False,
    watch_states: bool = False,
) -> SampledGames:
    """Play the games with these numbers, out of all that the seed deals, and count the agent's wins.

    The outcomes of the first `keep` games are kept. With `watch`, so are all of the agent's turns, and with
    `watch_states` a recurrent agent's states too. A player plays its games one after another.
    """
    stage = read_stage(rules, None if position is None else {"dealer": rules.players - 1 - position})
    watched: list[Turns] = []
    play = agent.play
    batch = None
    members = np.zeros((0, 0), np.int32)  # The batch's `drawn`. Naming the batch would keep a file's process alive.

    def answer(tables: Indices, observations: Observations) -> Probabilities:
        if isinstance(play.source, Oracle):
            swap = play.source.answers(observations, members[tables, 1:])
            after = states[tables]
        else:  # A policy may write to its input, so it gets a copy of one that is kept.
            swap, after = play.ask(observations.copy() if watch else observations, states[tables])
        if watch:
            kept = states[tables] if watch_states else states[tables, :0]
            watched.append(
                Turns(
                    game=played + tables, observations=observations, states=kept, swap=swap, drawn=members[tables, 1:]
                )
            )
        if play.state_size:
            states[tables] = after
        return swap

    # A chart is played in compiled code, where its turns could not be watched.
    roster = Roster(rules, opponents, replace(play, source=None) if watch else play)
    wins = 0.0
    decisions = 0
    outcomes = []
    at_once = 1 if agent.is_player else _tables_at_once(rules, roster.policies)
    for played, keys in _deals(games, at_once, seed, progress, f"Sampling {agent.name}"):
        if batch is None or len(keys) < len(batch.tables):
            batch = Batch(rules, len(keys), roster, learner=answer, busy=len(games) >= BUSY_GAMES, memory=play.memory)
            members = batch.drawn
        states = np.zeros((len(keys), play.state_size), np.float32)
        agent.start_game()
        batch.start(keys, stage)
        wins += float(batch.ledger.win_shares.sum())
        if played < keep:
            shares = batch.ledger.win_shares[: keep - played]
            sharers = np.divide(1, shares, out=np.zeros(len(shares)), where=shares > 0)
            outcomes.append(np.rint(sharers).astype(np.uint8))
        decisions += int(batch.tables["turns"].sum())
    kept = np.concatenate([np.zeros(0, np.uint8), *outcomes])
    return SampledGames(wilson_score(wins, len(games)), kept, decisions, watched)


def play_together(
    seats: Sequence[WayToPlay], rules: Rules, games: int, seed: int = 0, progress: Progress = on_the_line
) -> list[Score]:
    """Count every seat's wins, with one policy a seat. Each deal is played once from every rotation of the seats.

    A deal goes by position, so moving the dealer rotates the seats.
    """
    players = rules.players
    deals = math.ceil(games / players)
    roster = Roster(rules, seats[1:], seats[0])
    wins = np.zeros(players)
    for _, keys in _deals(range(deals), max(_tables_at_once(rules, seats) // players, 1), seed, progress, "Playing"):
        batch = Batch(rules, len(keys) * players, roster, to_the_end=True)
        for dealer, tables in enumerate(np.arange(len(keys) * players).reshape(players, -1)):
            batch.deal(np.tile(keys, players), read_stage(rules, {"dealer": dealer}), tables)
        batch.play(None)
        wins += batch.win_shares().sum(axis=0)
    return [wilson_score(float(won), deals * players) for won in wins]


def _deals(
    games: range, at_once: int, seed: int, progress: Progress, task: str
) -> Iterator[tuple[int, NDArray[np.uint64]]]:
    """Split the games into batches. For each, yield how many games came before it, and the keys that fix its deals."""
    generator = np.random.Generator(np.random.PCG64(seed).advance(games.start))
    for played in range(0, len(games), at_once):
        progress(task, played / len(games))
        yield played, chance.new_keys(generator, min(at_once, len(games) - played))
    progress(task, 1.0)


def _tables_at_once(rules: Rules, plays: Sequence[WayToPlay]) -> int:
    usual = min(max(games_for(rules, DECISIONS_AT_ONCE), FEWEST_TABLES), MOST_TABLES)
    return min(usual, max(MEMORY_BYTES // max(bytes_a_table(rules.players, plays), 1), 1))

"""The flags that several commands share: the rules, the opponents, sampling and the format of results."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from itertools import zip_longest
from typing import Any, Literal

from agents.cli.parser import UNLISTED, Flags, Parser
from agents.grading.marks import USUAL_POINTS, Marks
from agents.loading.specs import STATISTICS, parse_spec
from agents.policies.lineup import DEFAULT_OPPONENT, THRESHOLDS
from agents.runs.record import StoredLineup
from agents.scoring.plan import Effort
from chase_env import Field, Rules
from chase_env.compiling.threads import usable_cores
from chase_env.errors import InputError
from chase_env.game.rules import HOUSE_RULES, PRESETS, whole_number
from chase_env.players.field import Draw

FLAGS_WITH_SPECS = ("specs", "vs", "seats", "field", "against", "baseline", "agent")


def add_rules(parser: Parser, lists: tuple[str, ...] = ()) -> None:
    """Add a flag for each rule. Those named in `lists` take several values."""
    about = "A named set of rules. Other flags override it, and it overrides a run folder's own rules."
    parser.flag("--preset", Literal[tuple(PRESETS)], about)
    for rule in fields(Rules):
        flag = "--" + rule.name.replace("_", "-")
        about = f"{rule.metadata['about']} ({rule.default})."
        parser.flag(flag, rule.type, about, takes="list" if rule.name in lists else "one")


def chosen_rules(flags: Flags) -> dict[str, Any]:
    """Return the fields of `Rules` that the user has given, by a flag of their own or by --preset.

    A preset gives every house rule. It gives the players and the counters only if it names them.
    """
    chosen: dict[str, Any] = {}
    if flags.preset is not None:
        for name, choices in HOUSE_RULES.items():
            chosen[name] = choices[0]  # The default.
        chosen |= PRESETS[flags.preset]
    for rule in fields(Rules):
        value = getattr(flags, rule.name)
        if value not in (None, ()):
            chosen[rule.name] = value
    return chosen


def add_opponents(parser: Parser, several_vs: str | None = None) -> None:
    """Add the flags that name opponents. If `several_vs` is given, --vs takes a list, and that is its help."""
    if several_vs:
        parser.flag("--vs", str, several_vs, takes="list")
    else:
        parser.flag("--vs", str, "What all the other seats play (threshold:6).")
    parser.flag("--seats", str, "A spec for each other seat, from the agent's left.", takes="list")
    add_field(parser)
    add_statistics(parser)


def add_field(parser: Parser) -> None:
    about = "Specs, from which the other seats are drawn for each game. thresholds stands for all fourteen."
    parser.flag("--field", str, about, takes="lists")
    parser.flag(
        "--weights", float, "How often each member of the field is drawn, in proportion (equal).", takes="lists"
    )
    parser.flag("--draw", Draw, "Whether each seat draws from the field, or one draw fills the table (seat).")


def add_greedy(parser: Parser) -> None:
    parser.flag("--greedy", bool, "Play each agent by its likelier action, and not by its probabilities.")


def add_table(parser: Parser) -> None:
    """Add the flags of a command that seats agents against one set of opponents."""
    add_opponents(parser)
    add_greedy(parser)
    add_rules(parser)


def add_statistics(parser: Parser) -> None:
    parser.flag("--statistics", str, "The file of the VecNormalize that a zip was trained under, or none.")


def name_statistics(flags: Flags) -> None:
    """Write --statistics into the spec of each zip. It then reaches worker processes and run folders with the spec."""
    has_found_a_zip = False
    for name in FLAGS_WITH_SPECS:
        specs = getattr(flags, name, None)
        if specs:
            changed = _with_statistics(specs, flags.statistics)
            has_found_a_zip |= changed != specs
            setattr(flags, name, changed)
    if not has_found_a_zip:
        raise InputError("--statistics is for a Stable-Baselines3 zip, and none is named; check the path")


def _with_statistics(specs: Any, statistics: str) -> Any:
    """Add the statistics to a zip's spec. Given a list of specs, or of such lists, do so for each."""
    if not isinstance(specs, str):
        return type(specs)(_with_statistics(spec, statistics) for spec in specs)
    with suppress(InputError):  # The command will refuse a bad spec.
        if parse_spec(specs).form == "zip" and STATISTICS not in specs:
            return f"{specs}{STATISTICS}{statistics}"
    return specs


def seats_and_fields(flags: Flags, fields_apart: bool = False) -> list[Any]:
    """Return --seats and --field, each as a `vs` argument.

    A repeated --field adds members to one field. With `fields_apart`, each is a field of its own.
    """
    lineups: list[Any] = []
    if getattr(flags, "seats", None) is not None:
        lineups.append(list(flags.seats))
    member_lists = flags.field or ()
    weight_lists = flags.weights or ()
    if not fields_apart:
        member_lists = _joined(member_lists)
        weight_lists = _joined(weight_lists)
    draw_has_no_field = flags.draw and not member_lists
    if draw_has_no_field or len(weight_lists) not in (0, len(member_lists)):
        raise InputError("--weights and --draw say how a field is drawn, so they need --field; give each its --weights")
    for specs, weights in zip_longest(member_lists, weight_lists):
        lineups.append(Field(_members_in(specs), weights, flags.draw or "seat"))
    return lineups


def _joined(lists: Sequence[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    """Join the lists of a repeated flag into one. A flag that was not given still has none."""
    return [sum(lists, ())] if lists else []


def _members_in(specs: Sequence[str]) -> list[str]:
    """List a field's members. The word "thresholds" stands for all fourteen."""
    if not specs:
        raise InputError("--field needs at least one spec, as in: --field threshold:4 threshold:9")
    members: list[str] = []
    for spec in specs:
        if spec.strip().lower() == "thresholds":
            members += THRESHOLDS
        else:
            members.append(spec)
    return members


def named_opponents(flags: Flags, default: Any = DEFAULT_OPPONENT) -> Any:
    """Return the opponents that the flags name, as a `vs` argument."""
    lineups = seats_and_fields(flags)
    if flags.vs is not None:
        lineups.append(flags.vs)
    if len(lineups) > 1:
        raise InputError("give only one of --vs, --seats and --field")
    return lineups[0] if lineups else default


def add_sampling(parser: Parser, position: bool = True) -> None:
    parser.flag("--games", int, "Count the wins in this many games, in place of the exact answer.")
    parser.flag("--precision", float, "Where it must sample, go on until the interval is ± so many points.")
    parser.flag("--seed", int, "Fixes the deals of sampled games.", 0)
    if position:
        parser.flag(
            "--position", int, "The agent's place in the first round: 0 acts first, and the last deals (uniform)."
        )


def chosen_effort(flags: Flags) -> Effort:
    precision = None if flags.precision is None else flags.precision / 100
    position = getattr(flags, "position", None)
    return Effort(position=position, games=flags.games, seed=flags.seed, precision=precision)


def flags_for(opponents: StoredLineup) -> str:
    """Write the flags that name the opponents of a run."""
    if opponents.seating == "seats":
        words = ["--seats", *opponents.names]
    elif opponents.seating != "field":
        words = ["--vs", *opponents.names]
    elif opponents.names == THRESHOLDS:
        words = ["--field", "thresholds"]
    else:
        words = ["--field", *opponents.names]
    if opponents.weights:
        words.append("--weights")
        words += [f"{weight:g}" for weight in opponents.weights]
    if opponents.draw == "table":
        words += ["--draw", "table"]
    return shlex.join(words)


def add_marks(parser: Parser) -> None:
    about = "LOW HIGH: no points up to the first win rate, in percent, and all of them from the second."
    parser.flag("--marks", float, about, takes="parts")
    parser.flag("--points", float, "The full mark (the gradebook's, or without one 100).")


def ignore_marks(parser: Parser) -> None:
    """Accept --marks and --points without listing them, so that a homework's file of flags serves this command too."""
    parser.flag("--marks", float, UNLISTED, takes="parts")
    parser.flag("--points", float, UNLISTED)


def chosen_marks(flags: Flags, full_mark: float = USUAL_POINTS) -> Marks | None:
    """Read --marks, if it is given. `full_mark` applies unless --points is given too."""
    if flags.marks is None and flags.points is None:
        return None
    if flags.marks is None or len(flags.marks) != 2:
        raise InputError("a mark needs two win rates in percent, as in --marks 33.3 36.3")
    low, high = flags.marks
    return Marks(low=low, high=high, points=full_mark if flags.points is None else flags.points)


def add_formats(parser: Parser, row: str, as_tables: bool = False) -> None:
    parser.flag("--json", bool, f"Print one JSON object for each {row}.")
    parser.flag("--csv", bool, f"Print CSV, one row for each {row}.")
    if as_tables:
        parser.flag("--latex", bool, "Print a booktabs table.")
        parser.flag("--markdown", bool, "Print a Markdown table.")


def jobs_at_once(flags: Flags) -> int:
    return usable_cores() if flags.jobs is None else whole_number("--jobs", flags.jobs, 1, 1024)

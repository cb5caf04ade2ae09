"""The flags that several commands share: the rules, the opponents, sampling and the format of results."""

import shlex
from contextlib import suppress
from dataclasses import fields
from itertools import zip_longest
from typing import Any, Literal

from agents.cli.parser import Flags, Parser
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


def add_rules(parser: Parser, lists: tuple[str, ...] = ()) -> None:
    """Add a flag for each rule. Those named in `lists` take several values."""
    about = "A named set of rules. Other flags override it, and it overrides a run folder's own rules."
    parser.flag("--preset", Literal[tuple(PRESETS)], about)
    for rule in fields(Rules):
        about = f"{rule.metadata['about']} ({rule.default})."
        parser.flag("--" + rule.name.replace("_", "-"), rule.type, about, takes="list" if rule.name in lists else "one")


def chosen_rules(flags: Flags) -> dict[str, Any]:
    """Return the fields of `Rules` that were given.

    A preset gives every house rule, and a size only if it names one.
    """
    given = {rule.name: value for rule in fields(Rules) if (value := getattr(flags, rule.name)) not in (None, ())}
    if flags.preset is None:
        return given
    return {name: choices[0] for name, choices in HOUSE_RULES.items()} | PRESETS[flags.preset] | given


def add_opponents(parser: Parser, several_vs: str | None = None) -> None:
    """Add the flags that name opponents. With `several_vs`, --vs takes a list and has that help."""
    about = several_vs or "What all the other seats play (threshold:6)."
    parser.flag("--vs", str, about, takes="list" if several_vs else "one")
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

    def named(spec: Any) -> Any:
        if not isinstance(spec, str):
            return type(spec)(map(named, spec))
        with suppress(InputError):  # The command will refuse a bad spec.
            if parse_spec(spec).form == "zip" and STATISTICS not in spec:
                return f"{spec}{STATISTICS}{flags.statistics}"
        return spec

    before = dict(vars(flags))
    for name in ("specs", "vs", "seats", "field", "against", "baseline", "agent"):
        if value := before.get(name):
            setattr(flags, name, named(value))
    if vars(flags) == before:
        raise InputError("--statistics is for a Stable-Baselines3 zip, and none is named; check the path")


def mixed_lineups(flags: Flags, fields_apart: bool = False) -> list[Any]:
    """Return --seats and --field, each as a `vs` argument. A repeated --field adds members, unless they stay apart."""
    seats = getattr(flags, "seats", None)
    lineups: list[Any] = [] if seats is None else [list(seats)]
    fields, weights = (
        lists if fields_apart or not lists else [sum(lists, ())] for lists in (flags.field, flags.weights)
    )
    if (flags.draw and not fields) or len(weights or ()) not in (0, len(fields or ())):
        raise InputError("--weights and --draw say how a field is drawn, so they need --field; give each its --weights")
    for specs, odds in zip_longest(fields or (), weights or ()):
        if not specs:
            raise InputError("--field needs at least one spec, as in: --field threshold:4 threshold:9")
        members = [one for spec in specs for one in (THRESHOLDS if spec.strip().lower() == "thresholds" else [spec])]
        lineups.append(Field(members, odds, flags.draw or "seat"))
    return lineups


def named_opponents(flags: Flags, default: Any = DEFAULT_OPPONENT) -> Any:
    """Return the one lineup that the flags name, as a `vs` argument."""
    lineups = mixed_lineups(flags) + ([] if flags.vs is None else [flags.vs])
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
    return Effort(getattr(flags, "position", None), flags.games, flags.seed, precision=precision)


def flags_for(opponents: StoredLineup) -> str:
    """Write the flags that name the opponents of a run."""
    flag = {"seats": "--seats", "field": "--field"}.get(opponents.seating, "--vs")
    words = [flag, *(["thresholds"] if flag == "--field" and opponents.names == THRESHOLDS else opponents.names)]
    if opponents.weights:
        words += ["--weights", *(f"{weight:g}" for weight in opponents.weights)]
    if opponents.draw == "table":
        words += ["--draw", "table"]
    return shlex.join(words)


def add_marks(parser: Parser, gives_marks: bool = True) -> None:
    """Add --marks and --points. A command that gives no marks takes them too, so that a homework's flags serve it."""
    unused = "Ignored here. It is for eval, train and grade."
    about = "LOW HIGH: no points up to the first win rate, in percent, and all of them from the second."
    parser.flag("--marks", float, about if gives_marks else unused, takes="parts")
    parser.flag("--points", float, "The full mark (the gradebook's, or without one 100)." if gives_marks else unused)


def chosen_marks(flags: Flags, full_mark: float = USUAL_POINTS) -> Marks | None:
    """Read --marks, if it is given. `full_mark` applies unless --points is given too."""
    if flags.marks is None and flags.points is None:
        return None
    if len(flags.marks or ()) != 2:
        raise InputError("a mark needs two win rates in percent, as in --marks 33.3 36.3")
    return Marks(flags.marks[0], flags.marks[1], full_mark if flags.points is None else flags.points)


def add_formats(parser: Parser, row: str, as_tables: bool = False) -> None:
    parser.flag("--json", bool, f"Print one JSON object for each {row}.")
    parser.flag("--csv", bool, f"Print CSV, one row for each {row}.")
    if as_tables:
        parser.flag("--latex", bool, "Print a booktabs table.")
        parser.flag("--markdown", bool, "Print a Markdown table.")


def jobs_at_once(flags: Flags) -> int:
    return usable_cores() if flags.jobs is None else whole_number("--jobs", flags.jobs, 1, 1024)

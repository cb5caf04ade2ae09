"""The `Recorder`, which gives a user's own training loop a run folder."""

from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from agents.loading.load import load_lineup
from agents.loading.snapshot import copy_if_possible
from agents.loading.specs import is_self
from agents.loading.table import chosen_in, public, rules_for
from agents.policies.lineup import DEFAULT_OPPONENT, Lineup, check_seats
from agents.progress import Progress, on_the_line
from agents.recording.matching import stored_form
from agents.recording.writer import RunWriter
from agents.runs import folder
from agents.runs.record import MOST_STEPS, RECORD, Record, plain_data, read_record, write_record
from agents.scoring.scorer import seat_opponents
from agents.storage import locked, user_path
from chase_env import Rules
from chase_env.errors import InputError
from chase_env.game import chance
from chase_env.game.rules import whole_number

_recorders: WeakValueDictionary[Path, "Recorder"] = WeakValueDictionary()  # This process's latest, for each folder.


class Recorder(RunWriter):
    """Gives your own training loop a learning curve, a final score, and a run folder that every command can read.

    Args:
        out: The run folder, which must be new or empty, unless you `overwrite`.
        rules: The table that the policy is scored at. By default five players have three counters each.
        vs: The opponents that it is scored against, as in `evaluate`. "self" is for self-play: it scores against
            "threshold:6", and adds exploitability.
        name: What reports call the learner.
        seed: Your run's seed. Reports group the runs that differ only in this.
        config: Your settings, as anything that JSON can hold. Leave the seed out of it.
        keep_policy: With False, the folder gets only a curve. Otherwise `log` keeps the policy or raises. The
            exception is an object with `act`, which is never stored.
        overwrite: Replace an earlier recorder's run in `out`, as when a notebook's cell is run again. That
            happens at the first `log`. Your own files there stay, and a run of `train` is never replaced.

    Attributes:
        results: Once the run is closed, a list of `Result`. The first is its final score against `vs`.

    Raises:
        InputError: If the folder is taken, or an argument is impossible.

    Example:
        >>> import agents
        >>> from chase_env import Rules, decode
        >>> with agents.Recorder("runs/mine", rules=Rules(players=3), name="rising cutoff") as run:
        ...     for cutoff in range(8):
        ...         score = run.log(1000 * cutoff, lambda obs: decode(obs).card <= cutoff)
        >>> round(run.results[0].score.win_rate, 4)
        0.3484
    """

    @public
    def __init__(
        self,
        out: str | PathLike[str],
        rules: Rules | None = None,
        vs: Any = DEFAULT_OPPONENT,
        name: str = "learner",
        seed: int | None = 0,
        config: Any = None,
        *,
        keep_policy: bool = True,
        overwrite: bool = False,
    ) -> None:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"name must be some text, such as 'my-dqn', got {name!r}")
        path = user_path(out)
        seed = chance.check_seed(seed)
        config = plain_data(config)
        _require_room(path, overwrite)
        opponents = load_lineup(DEFAULT_OPPONENT if is_self(vs) else vs)
        rules = rules_for(opponents.members, chosen_in(rules))
        lineup = seat_for_a_run(opponents, rules)
        record = Record(
            rules=rules,
            opponents=stored_form(lineup, rules, is_self(vs)),
            learner=name,
            built_in=False,
            config=config,
            seed=seed,
        )
        if overwrite and (earlier := _recorders.get(path.resolve())):  # A cell may have left it open.
            earlier._release()
        with ExitStack() as stack:
            stack.enter_context(locked(path))
            _require_room(path, overwrite)
            super().__init__(path, record, lineup, [], on_the_line, keep_policy)
            self._overwrites = (path / RECORD).exists()
            if not self._overwrites:
                write_record(path, record)
            self._lock = stack.pop_all()
        _recorders[path.resolve()] = self

    def callback(self, every: int = 50_000) -> Any:
        """Make a Stable-Baselines3 callback that logs the model at the start, at intervals, and at the end.

        Args:
            every: The steps between two points.

        Returns:
            The callback, for `model.learn(..., callback=...)`.

        Raises:
            InputError: If `every` is not a whole number above 0.
        """
        from agents.recording.callback import LogCallback  # Only this needs torch.

        return LogCallback(self.log, whole_number("every", every, 1, MOST_STEPS))


def _require_room(out: Path, overwrite: bool) -> None:
    if not overwrite or not (out / RECORD).exists():
        folder.require_unused(out, "pass overwrite=True to replace an earlier recorder's run")
    elif read_record(out).built_in:
        raise InputError(f"{out} holds a run of train, and overwrite replaces only a recorder's; choose another out")


def seat_for_a_run(lineup: Lineup, rules: Rules, progress: Progress = on_the_line) -> Lineup:
    """Check the opponents before the run has a folder, and copy them so that they do not change while it lasts."""
    check_seats(lineup.seating, lineup.members, rules.players)
    return seat_opponents(lineup, rules, progress).map(copy_if_possible)

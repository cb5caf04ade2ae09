"""How long a submitted file may take. Time that we spend suspended, by Ctrl-Z or a laptop's sleep, does not count."""

import threading
import time

from agents.isolation.process import Process

USUAL_SECONDS = 60.0
SECONDS_A_QUESTION = 0.002  # On top of those. A dict keyed by str(obs), the slowest honest agent known, takes a fifth.
TICK_SECONDS = 0.05
LONGEST_TICK = 0.25  # A longer gap between two readings of the clock means that we were not running.
LOADING = "while it was loaded; a file should load what it has learned, and not train again"
PLAYING = "while it was asked for its actions; a function of a whole batch of observations is far quicker"


class TimeLimit:
    """Times one file's replies. Without `seconds`, the limit grows with the observations that it is asked about."""

    def __init__(self, seconds: float | None = None) -> None:
        self.spent = 0.0
        self._seconds = seconds
        self._questions = 0
        self._unanswered: int | None = None  # The observations in the request that the file is working on.
        self._waited = 0.0  # For that request.
        self._read_at = time.monotonic()
        self._lock = threading.Lock()
        self.why_passed: str | None = None

    def watch(self, process: Process) -> None:
        """End the process, from another thread, as soon as it has passed the limit."""

        def wait() -> None:
            while process.end.alive and not self.has_passed():
                time.sleep(TICK_SECONDS)
            process.end()

        threading.Thread(target=wait, daemon=True).start()

    def asked(self, questions: int) -> None:
        with self._lock:
            self._read_clock()
            self._questions += questions
            self._unanswered = questions
            self._waited = 0.0

    def answered(self) -> None:
        with self._lock:
            self._read_clock()
            self._unanswered = None

    def has_passed(self) -> bool:
        with self._lock:
            self._read_clock()
            if self._unanswered is not None:
                # One request has its own limit, so that what quick answers have saved is not spent on a hang.
                for used, questions in ((self._waited, self._unanswered), (self.spent, self._questions)):
                    limit = self._seconds or USUAL_SECONDS + SECONDS_A_QUESTION * questions
                    if used > limit:
                        doing = PLAYING if self._questions else LOADING
                        self.why_passed = f"timed out: it ran past the time limit of {limit:.4g} s {doing}"
        return self.why_passed is not None

    def _read_clock(self) -> None:
        now = time.monotonic()
        if self._unanswered is not None:
            tick = min(now - self._read_at, LONGEST_TICK)
            self._waited += tick
            self.spent += tick
        self._read_at = now

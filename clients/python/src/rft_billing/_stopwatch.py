import threading
from collections.abc import Callable


class Lap:
    def __init__(self, is_free: bool) -> None:
        self.is_free = is_free
        self.ms = 0.0


class Stopwatch:
    """Times things that may overlap. Each moment goes to the running lap that started last, so none is billed twice."""

    def __init__(self, monotonic: Callable[[], float]) -> None:
        self._monotonic = monotonic
        self._lock = threading.Lock()
        # The first holds the time for which nothing has run.
        self._running = [Lap(is_free=True)]
        self._read_at = monotonic()

    def start(self, began_ms_ago: float = 0, *, is_free: bool = False) -> Lap:
        """A lap that has already begun takes its time so far from the lap that had it, and never more than that has."""
        lap = Lap(is_free)
        with self._lock:
            self._read()
            lap.ms = max(0, min(began_ms_ago, self._running[-1].ms))
            self._running[-1].ms -= lap.ms
            self._running.append(lap)
        return lap

    def elapsed_ms(self, lap: Lap) -> float:
        with self._lock:
            self._read()
            return lap.ms

    def stop(self, lap: Lap) -> float:
        with self._lock:
            self._read()
            self._running.remove(lap)
            # A lap that has already begun cannot have begun before this one ended, so it may not take older free time.
            for other in self._running:
                if other.is_free:
                    other.ms = 0
            return lap.ms

    def unreported_ms(self) -> float:
        """The time that has gone to work which is still under way."""
        with self._lock:
            self._read()
            return sum([lap.ms for lap in self._running if not lap.is_free])

    def _read(self) -> None:
        now = self._monotonic()
        self._running[-1].ms += now - self._read_at
        self._read_at = now

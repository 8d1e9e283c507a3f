/* The simulated platform's own reckoning of time. `done` is a list of `{ report, worker, endedAt }`, in true time. */

const MINUTE_MS = 60_000;

const byWorker = (done) => [...Map.groupBy(done, ({ worker }) => worker.attempt).values()];

/** The same work, with each moment given to the first report that was under way in it, and no moment of a pause. */
export function onceEach(done) {
  const beganAt = ({ report, endedAt }) => endedAt - report.duration_ms;
  return byWorker(done).flatMap((own) => {
    let countedUntil = 0;
    return own
      .toSorted((a, b) => beganAt(a) - beganAt(b))
      .map((each) => {
        const began = Math.max(beganAt(each), countedUntil);
        const ended = Math.max(each.endedAt, began);
        countedUntil = ended;
        const duration_ms = ended - began - pausedMsIn(each.worker.pauses, began, ended);
        return { ...each, report: { ...each.report, duration_ms } };
      });
  });
}

function pausedMsIn(pauses, began, ended) {
  return pauses.reduce(
    (sum, pause) => sum + Math.max(Math.min(pause.ended, ended) - Math.max(pause.began, began), 0),
    0,
  );
}

/** From each worker's start to its last work, less its pauses, and with the minute that a stopwatch may be off. */
export function clockMsOf(done, jobAgeMs) {
  if (done.some(({ worker }) => !worker.saidItStarted)) return 1.1 * jobAgeMs + 10 * MINUTE_MS;
  return byWorker(done).reduce((sum, own) => {
    const [{ startedAt, pauses, skewMs }] = own.map(({ worker }) => worker);
    const ended = Math.max(...own.map(({ endedAt }) => endedAt));
    // A short pause cannot be placed on a clock that differs from the orchestrator's.
    const placed = pauses.filter(({ began, ended }) => skewMs === 0 || ended - began > 20 * MINUTE_MS);
    return sum + 1.001 * (ended - startedAt - pausedMsIn(placed, startedAt, ended)) + MINUTE_MS;
  }, 0);
}

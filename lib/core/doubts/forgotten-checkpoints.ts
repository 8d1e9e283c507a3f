/* Flags on a `null` that takes a job back to the base model, and so makes all its work free. */
import { describeEvent } from '../events/identity.ts';
import { headAt, headOf } from '../lineage/head.ts';
import { type Attempt, type JobLog, namedCheckpoints } from '../lineage/job-log.ts';
import { pathTo, tipOf } from '../lineage/path.ts';
import type { Doubt } from './doubt.ts';

/** Asked of the attempt that the latest one goes back to, since no other's start bears on the bill. */
export function startFromNothing(log: JobLog): Doubt | undefined {
  const rank = rankOfRoot(log);
  const started = log.order[rank]?.started;
  if (!started || started.from?.step || started.caused_by === 'customer') return undefined;
  if (!hasCheckpointIn(log, log.order.slice(0, rank))) return undefined;
  return {
    code: 'start_from_nothing',
    reason: `Attempt ${started.attempt} says that it starts from the base model, though the job had a checkpoint. Did it resume from one?`,
    cure: 'If it did, send its attempt.started again with that position in "from" and a higher revision.',
    cents: 0n,
  };
}

/** Asked of the event that says where the model stands, since no earlier one's checkpoint bears on the bill. */
export function nullCheckpoint(log: JobLog): Doubt | undefined {
  const { final, pauses, order } = log;
  const { kind } = final?.type === 'job.cancelled' ? headAt(log, final) : headOf(log);
  const latestStop = kind === 'paused' ? pauses.at(-1) : kind === 'crashed' ? order.at(-1)?.failed : undefined;
  const event = final && final.type !== 'job.cancelled' ? final : latestStop;
  if (event?.checkpoint !== null || !hasCheckpointIn(log, order.slice(rankOfRoot(log)))) return undefined;
  return {
    code: 'null_checkpoint',
    reason: `No checkpoint is named by ${describeEvent(event)}, though the job had one.`,
    cure: 'If one survives, send that event again with its position and a higher revision.',
    cents: 0n,
  };
}

/** Where in the order of attempts the latest one's model began. */
function rankOfRoot(log: JobLog): number {
  const latest = log.order.at(-1);
  const root = pathTo(log, tipOf(latest)).stretches[0]?.attempt ?? latest?.number;
  return Math.max(
    log.order.findIndex(({ number }) => number === root),
    0,
  );
}

function hasCheckpointIn(log: JobLog, attempts: readonly Attempt[]): boolean {
  const numbers = new Set<number | undefined>(attempts.map(({ number }) => number));
  return (
    attempts.length > 0 &&
    [log.firstCheckpoint, ...namedCheckpoints(log)].some((position) => numbers.has(position?.attempt))
  );
}

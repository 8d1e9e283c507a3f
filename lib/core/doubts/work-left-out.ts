import { groupBy } from '../group-by.ts';
import { TIME_TO_STOP_MS } from '../lineage/allowances.ts';
import type { Extent } from '../lineage/fates.ts';
import { headOf } from '../lineage/head.ts';
import type { JobLog } from '../lineage/job-log.ts';
import { countSteps, describeSteps, joinSteps, type StepRange } from '../lineage/position.ts';
import { earliestOf, type Run, stepsIn } from '../lineage/runs.ts';
import { counted } from '../wording.ts';
import { aboutLostWork, type BillInDoubt, type Doubt } from './doubt.ts';

/** Lost work needs a reason, unless it is one step of an attempt or the worker was only slow to stop. */
export function workLeftOut(bill: BillInDoubt, unexplained: readonly Run[]): Doubt[] {
  const { log, extent } = bill;
  const byAttempt = [...groupBy(unexplained, ({ attempt }) => attempt).values()];
  const lost = byAttempt.filter((own) => stepsIn(own) > 1 && !isSlowStop(log, own, extent)).flat();
  return aboutLostWork(bill, lost, (runs) => {
    const [first, ...others] = joinSteps(runs);
    const more = others.length > 0 ? ` and ${counted(countSteps(others), 'more step')}` : '';
    const [mistake, cure] = likelyCause(log, runs);
    return {
      code: 'work_left_out',
      reason: `The bill leaves out ${describeSteps(first as StepRange)}${more}, though no crash or restart undid that work. ${mistake}`,
      cure,
    };
  });
}

/**
 * The worker was stopped or given up for dead, and took a while to notice. Only its own clock is read, except that a
 * success stops nobody who had finished before it.
 */
function isSlowStop({ order, pauses, resumes, final }: JobLog, runs: readonly Run[], { unfinished }: Extent): boolean {
  const firstEnded = earliestOf(runs, 'firstEnded');
  // A resumed worker that was cut short in a step was training, though the dates say that it had yet to begin.
  const wasCutShort = final?.type === 'job.cancelled' && final.unfinished && !unfinished && !order.at(-1)?.failed;
  if (wasCutShort && resumes.length > 0 && earliestOf(runs, 'firstBegan') > final.time + TIME_TO_STOP_MS) return false;
  const wasStopped =
    order.at(-1)?.failed || pauses.length > 0 || (final && (final.type !== 'job.succeeded' || final.time < firstEnded));
  return Boolean(wasStopped) && runs.every(({ lastBegan }) => lastBegan - firstEnded <= TIME_TO_STOP_MS);
}

function likelyCause(log: JobLog, runs: readonly Run[]): [mistake: string, cure: string] {
  const latest = log.order.at(-1);
  const again = 'again with a higher revision';
  if (log.final?.type === 'job.failed')
    return [
      'Was the job tried again under its id?',
      `When it ends, send that end ${again}, which replaces the failure.`,
    ];
  if (
    runs.every(({ attempt }) => attempt !== latest?.number) &&
    log.final?.type !== 'job.succeeded' &&
    headOf(log).kind !== 'paused'
  )
    return [`Did attempt ${latest?.number} stop without a word?`, 'Send attempt.failed for whichever attempt is dead.'];
  if (latest?.failed && log.final?.type !== 'job.succeeded')
    return [
      'Was a failure reported of a worker that trained on?',
      `Send attempt.failed ${again} and the last checkpoint that it reached.`,
    ];
  if (log.final?.type !== 'job.succeeded' && headOf(log).kind === 'paused')
    return [
      'Does the pause name too early a checkpoint?',
      `If so, send it ${again} and the right one. If a stop did undo that work, send attempt.failed.`,
    ];
  if (log.final?.type === 'job.cancelled')
    return [
      'Did the worker train on, or is the cancellation dated too early?',
      `Send job.cancelled ${again} and the last step in "reached".`,
    ];
  return ['Does the end name too early a checkpoint?', `Send that event ${again} and the right checkpoint.`];
}

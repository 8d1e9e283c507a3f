import { highest, workReports } from '../core/lineage/reports.ts';
import { sumUsage, type Usage, usageOf, type Work } from '../core/metering/usage.ts';
import { formatCents } from '../core/money/money.ts';
import { priceOf } from '../core/pricing/lines.ts';
import { wholeSeconds } from '../core/time.ts';
import type { History } from '../jobs/history.ts';
import { clipped } from '../jobs/words.ts';
import { isWithin } from './checkpoints.ts';
import { workOf } from './paid-work.ts';
import type { Statement } from './schemas.ts';
import { thinned } from './thinning.ts';

const MOST_ATTEMPTS = 1000;
const MOST_CHECKPOINTS = 200;
const MOST_POINTS = 300;

/** What a chart of the job needs, at a size that does not grow with it. */
export function pictureOf(
  history: History,
): Pick<Statement, 'attempts' | 'checkpoints' | 'checkpoint_count' | 'series'> {
  const isKept = isWithin(history.standing.claim.path.stretches);
  const saved = history.checkpoints.toSorted((a, b) => a.time - b.time);
  return {
    attempts: attemptsOf(history),
    checkpoints: thinned(saved, MOST_CHECKPOINTS).map(({ attempt, step, time, name }) => ({
      attempt,
      step,
      created_at: wholeSeconds(time),
      name: name ?? null,
      kept: isKept({ attempt, step }),
    })),
    checkpoint_count: saved.length,
    series: seriesOf(history),
  };
}

function attemptsOf({ facts }: History): Statement['attempts'] {
  const latest = [...facts.attempts].sort(([a], [b]) => a - b).slice(-MOST_ATTEMPTS);
  return latest.map(([attempt, { started, failed, steps, validations }]) => {
    const reports = [...steps.values(), ...validations.values()];
    const endMs = highest([started?.time ?? 0, failed?.time ?? 0, ...reports.map(({ time }) => time)]);
    const beganMs = reports.reduce((first, { time, duration_ms }) => Math.min(first, time - duration_ms), endMs);
    return {
      attempt,
      from: started?.from ?? null,
      started_at: wholeSeconds(started?.time ?? beganMs),
      ended_at: wholeSeconds(endMs),
      last_step: highest(steps.keys()) || null,
      failed: failed !== undefined,
      error: failed?.error ? { code: clipped(failed.error.code), message: clipped(failed.error.message) } : null,
    };
  });
}

function seriesOf({ facts, standing, prices }: History): Statement['series'] {
  const { unfinished, ends } = standing.claim;
  const kept = workOf(standing.claim);
  const moments: { time: number; step: number; work: Work }[] = [
    ...workReports(facts).map((work) => ({ time: work.time, step: work.step, work })),
    ...(unfinished && facts.final ? [{ time: facts.final.time, step: ends[0].step, work: unfinished }] : []),
  ].sort((a, b) => a.time - b.time || a.step - b.step);
  const [first] = moments;
  if (!first) return [];

  const price = (usage: Usage): string => formatCents(prices ? priceOf(usage, prices) : 0n, standing.currency);
  const zero = price(sumUsage([]));
  const series = [{ time: wholeSeconds(first.time - first.work.duration_ms), step: 0, spend: zero, lost: zero }];
  const shown = new Set(thinned(moments, MOST_POINTS - 1));
  let keptWork: Usage[] = [];
  let lostWork: Usage[] = [];
  for (const moment of moments) {
    (kept.has(moment.work) ? keptWork : lostWork).push(usageOf(moment.work));
    if (!shown.has(moment)) continue;
    const [spend, lost] = [sumUsage(keptWork), sumUsage(lostWork)];
    series.push({ time: wholeSeconds(moment.time), step: moment.step, spend: price(spend), lost: price(lost) });
    [keptWork, lostWork] = [[spend], [lost]];
  }
  return series;
}

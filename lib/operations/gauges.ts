import { closeItem } from '../attention/items.ts';
import { MINUTE_MS, wholeSeconds } from '../core/time.ts';
import type { MetricName } from '../platform/metrics.ts';
import type { Services } from '../platform/services.ts';
import { type AttentionObject, attentionItems } from './attention.ts';

const GAUGES: Partial<Record<AttentionObject['kind'], MetricName>> = {
  waiting: 'JobsWaiting',
  gave_up: 'GapsGivenUp',
  held: 'JobsHeld',
  silent: 'JobsSilent',
  mismatch: 'JobsMismatched',
  suspect: 'JobsSuspect',
  stripe: 'OpenStripeProblems',
};

/** Events often overtake one another by moments, and that is no cause to wake anyone. */
const WAIT_WORTH_AN_ALARM_MS = 15 * MINUTE_MS;
const TIME_TO_PUBLISH_MS = 20_000;

/** Counts the attention list for the alarms, and closes what has been mended. If time runs out, the counts are of as much as was read. */
export async function publishGauges({ table, metrics, now }: Services, remainingMs: () => number): Promise<void> {
  for (const gauge of Object.values(GAUGES)) metrics.count(gauge, 0);
  const waitedSince = wholeSeconds(now() - WAIT_WORTH_AN_ALARM_MS);
  for await (const { kind, since } of attentionItems({ table, now }, '', (id) => closeItem(table, id, 'mended'))) {
    const gauge = GAUGES[kind];
    if (gauge && (kind !== 'waiting' || since <= waitedSince)) metrics.count(gauge);
    if (remainingMs() < TIME_TO_PUBLISH_MS) return;
  }
}

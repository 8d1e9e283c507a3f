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
  command: 'CommandsIgnored',
  over_budget: 'BudgetsPassed',
  stripe: 'OpenStripeProblems',
};

/** Events often overtake one another by moments, and that is no cause to wake anyone. */
const WAIT_WORTH_AN_ALARM_MS = 15 * MINUTE_MS;
const TIME_TO_PUBLISH_MS = 20_000;

/**
 * Counts the attention list for the alarms, and then closes the rejected events that have been mended. A count that is
 * incomplete publishes no zero: an alarm keeps its state while its gauge is missing, and a zero would clear it.
 */
export async function publishGauges(services: Services, remainingMs: () => number): Promise<void> {
  const { table, metrics, log, now } = services;
  const waitedSince = wholeSeconds(now() - WAIT_WORTH_AN_ALARM_MS);
  let isComplete = true;
  function onUnreadable(id: string, error: unknown): void {
    isComplete = false;
    log.error('An attention item could not be read', { id, error });
  }

  const kinds = Object.keys(GAUGES) as AttentionObject['kind'][];
  for await (const { kind, since } of attentionItems(services, { kinds, onUnreadable })) {
    const gauge = GAUGES[kind];
    if (gauge && (kind !== 'waiting' || since <= waitedSince)) metrics.count(gauge);
    if (remainingMs() < TIME_TO_PUBLISH_MS) return;
  }
  if (isComplete) for (const gauge of Object.values(GAUGES)) metrics.count(gauge, 0);

  const onMended = (id: string): Promise<unknown> => closeItem(table, id, 'mended');
  for await (const _ of attentionItems(services, { kinds: ['conflict', 'refused'], onMended, onUnreadable })) {
    if (remainingMs() < TIME_TO_PUBLISH_MS) return;
  }
}

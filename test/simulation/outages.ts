import assert from 'node:assert/strict';
import { MAX_RECEIVES } from '../../lib/platform/topology.ts';

/**
 * Faults that last. Each picks out the calls that fail every time, from a run's start until its queues have emptied
 * into their dead-letter queues. A call is `{ put: item }`, `{ send: queue }` or `{ outside: name }`.
 */
export const OUTAGES = {
  ledgerDown: ({ put }) => put?.pk.startsWith('ledger#'),
  webhookQueueDown: ({ send }) => send === 'webhooks',
  graderQueueDown: ({ send }) => send === 'graders',
  commandQueueDown: ({ send }) => send === 'commands',
  receiverDown: ({ outside }) => outside === 'receiver',
  stripeDown: ({ outside }) => outside === 'stripe',
};

/** The most that billing may do for each thing that it is given: an event, a request, or a job at a reconciliation. */
const MOST_FOR_EACH = { messages: MAX_RECEIVES, reads: 25 * MAX_RECEIVES };

/** However long a fault lasts, retries must not multiply. */
export function assertWorkBounded({ effort }, given) {
  for (const [what, most] of Object.entries(MOST_FOR_EACH)) {
    assert.ok(effort[what] <= most * given, `${effort[what]} ${what} for ${given} events, requests and rechecks`);
  }
}

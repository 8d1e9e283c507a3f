import type Stripe from 'stripe';
import { isDeferred } from './totals.ts';
import type { Progress } from './work.ts';

/** A test invoice collects nothing, so its delivery goes on until the key is a live one. */
export function progressOf(theirs: Stripe.Invoice): Progress {
  const work = { chosen: theirs.id, finalizedAt: theirs.status_transitions.finalized_at };
  if (!theirs.livemode) return { work: { ...work, outcome: 'test' }, isDone: false };
  return { work: { ...work, outcome: isDeferred(theirs) ? 'deferred' : 'sent' }, isDone: theirs.status !== 'open' };
}

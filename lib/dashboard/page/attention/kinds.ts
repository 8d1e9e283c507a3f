import type { AttentionObject } from '../../../jobs/attention/object.ts';
import type { Tone } from '../parts/badge.tsx';
import { readable, sentence, withoutApiNames } from '../words.ts';

export const KINDS: Record<AttentionObject['kind'], { name: string; tone: Tone }> = {
  held: { name: 'Held', tone: 'warn' },
  suspect: { name: 'Flagged', tone: 'warn' },
  waiting: { name: 'Waiting', tone: 'plain' },
  silent: { name: 'Silent', tone: 'plain' },
  gave_up: { name: 'Steps missing', tone: 'plain' },
  refused: { name: 'Refused', tone: 'bad' },
  conflict: { name: 'Conflict', tone: 'bad' },
  mismatch: { name: 'Mismatch', tone: 'bad' },
  command: { name: 'Command ignored', tone: 'bad' },
  over_budget: { name: 'Budget passed', tone: 'bad' },
  unknown_usage: { name: 'Unknown count', tone: 'plain' },
  unpriced_usage: { name: 'No price', tone: 'warn' },
  top_up: { name: 'Top-up failed', tone: 'warn' },
  stripe: { name: 'Stripe', tone: 'bad' },
  webhook: { name: 'Webhook disabled', tone: 'bad' },
};

/** As a dialog names it. */
export function itemTarget({ kind, job_id, customer_id }: AttentionObject): string {
  return job_id ? `Job ${job_id}` : customer_id ? `Customer ${customer_id}` : `${KINDS[kind].name}, with no job`;
}

/** A refusal stays as it is, since it is about the very text that the reader will edit. */
export function reasonInWords({ kind, reason }: Pick<AttentionObject, 'kind' | 'reason'>): string {
  if (kind === 'refused') return reason;
  return sentence(withoutApiNames(readable(reason.replace(/^Conflict: | To correct it, .*/g, ''))));
}

import { createHash } from 'node:crypto';
import { type Cents, type Currency, formatCents, toCents } from '../core/money/money.ts';
import type { Charge } from '../core/settlement/charge.ts';
import { SECOND_MS } from '../core/time.ts';
import type { Listed } from '../platform/http/listed.ts';
import type { Cost, Grouping } from './schemas.ts';

interface Tally {
  compute: Cents;
  grader_tokens: Cents;
  metered: Cents;
  seconds: number;
  count: number;
}

/** Charges added up by key. Every grouping adds the same whole cents, so they all agree. */
export type Tallies = Map<string, Tally>;

const KEYS: Record<Grouping, (charge: Charge) => string> = {
  day: ({ created_at }) => new Date(created_at * SECOND_MS).toISOString().slice(0, 10),
  job: ({ job_id }) => job_id,
  model: ({ model }) => model,
  project: ({ project_id }) => project_id,
};

export function addToTallies(tallies: Tallies, grouping: Grouping, charge: Charge): void {
  const key = KEYS[grouping](charge);
  const tally = tallies.get(key) ?? { compute: 0n, grader_tokens: 0n, metered: 0n, seconds: 0, count: 0 };
  tally[charge.kind] += toCents(charge.amount, charge.currency);
  tally.seconds += charge.kind === 'compute' ? charge.seconds : 0;
  tally.count += 1;
  tallies.set(key, tally);
}

export function totalOf(tallies: Tallies): Cents {
  return [...tallies.values()].reduce((sum, tally) => sum + tally.compute + tally.grader_tokens + tally.metered, 0n);
}

export function costsOf(tallies: Tallies, grouping: Grouping, currency: Currency): Listed<[string, Tally], Cost> {
  // A model's name may hold anything, and a cursor may not.
  const idOf = ([key]: [string, Tally]): string =>
    grouping === 'model' ? `model-${createHash('sha256').update(key).digest('hex').slice(0, 16)}` : key;
  return {
    entries: [...tallies].sort(([a], [b]) => (a < b ? -1 : 1)),
    idOf,
    show: ([key, tally]) => ({
      object: 'billing.cost',
      id: idOf([key, tally]),
      key,
      amount: formatCents(tally.compute + tally.grader_tokens + tally.metered, currency),
      compute: formatCents(tally.compute, currency),
      grader_tokens: formatCents(tally.grader_tokens, currency),
      metered: formatCents(tally.metered, currency),
      seconds: tally.seconds,
      charge_count: tally.count,
    }),
  };
}

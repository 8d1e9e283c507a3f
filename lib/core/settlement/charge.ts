import * as z from 'zod';
import { NO_TOKENS, type Tokens } from '../metering/usage.ts';
import { type Currency, formatCents, formatHours, toCents } from '../money/money.ts';
import type { ComputeLine, GraderLine } from '../pricing/lines.ts';

const common = {
  object: z.literal('billing.charge'),
  id: z.string(),
  job_id: z.string(),
  project_id: z.string(),
  created_at: z.int(),
  /** Counts the job's charges from 1, in the order in which they were made. */
  sequence: z.int(),
  model: z.string(),
  reason: z.enum(['succeeded', 'paused', 'cancelled', 'failed', 'long_pause', 'adjustment']),
  /** The end of the path that the line is paid up to with this charge. */
  paid_to: z.object({ attempt: z.int(), step: z.int() }),
  amount: z.string(),
  currency: z.string(),
};

export const chargeSchema = z.discriminatedUnion('kind', [
  z.object({
    ...common,
    kind: z.literal('compute'),
    seconds: z.int(),
    hours: z.string(),
    unit_prices: z.object({ per_hour: z.string() }),
  }),
  z.object({
    ...common,
    kind: z.literal('grader_tokens'),
    prompt_tokens: z.int(),
    cached_tokens: z.int(),
    completion_tokens: z.int(),
    /** Per million tokens. */
    unit_prices: z.object({ prompt: z.string(), cached: z.string(), completion: z.string() }),
  }),
]);
export type Charge = z.output<typeof chargeSchema>;

export function chargeId(jobId: string, sequence: number): string {
  return `ch-${jobId}-${sequence}`;
}

type Heading = Exclude<keyof typeof common, 'model' | 'amount' | 'currency'>;
/** The part of a charge that comes from its line. */
export type Difference =
  Omit<Extract<Charge, { kind: 'compute' }>, Heading> | Omit<Extract<Charge, { kind: 'grader_tokens' }>, Heading>;

/** All that one line has been charged. */
export type ChargedLine = { model: string; amount: string } & (
  | { kind: 'compute'; seconds: number }
  | ({ kind: 'grader_tokens' } & Tokens)
);

/** A line's total less all that it has been charged. Nothing where no quantity changed, or there is no price. */
export function differenceOf(
  line: ComputeLine | GraderLine,
  charged: readonly ChargedLine[],
  currency: Currency,
): Difference | undefined {
  const before = charged.find(({ kind, model }) => kind === line.kind && model === line.model);
  const { kind, model, rates } = line;
  const amount = formatCents(line.cents - toCents(before?.amount ?? '0', currency), currency);
  if (!rates) return undefined;
  if (kind === 'compute') {
    const seconds = line.seconds - (before?.kind === kind ? before.seconds : 0);
    return seconds === 0
      ? undefined
      : { kind, model, seconds, hours: formatHours(seconds), unit_prices: rates, amount, currency };
  }
  const paid = before?.kind === kind ? before : NO_TOKENS;
  const tokens: Tokens = {
    prompt_tokens: line.prompt_tokens - paid.prompt_tokens,
    cached_tokens: line.cached_tokens - paid.cached_tokens,
    completion_tokens: line.completion_tokens - paid.completion_tokens,
  };
  return Object.values(tokens).some(Boolean)
    ? { kind, model, ...tokens, unit_prices: rates, amount, currency }
    : undefined;
}

/** The lines' totals once `charge` has been made. */
export function addCharge(lines: readonly ChargedLine[], charge: Difference): ChargedLine[] {
  const before = lines.find(({ kind, model }) => kind === charge.kind && model === charge.model);
  const { kind, model, currency } = charge;
  const amount = formatCents(toCents(before?.amount ?? '0', currency) + toCents(charge.amount, currency), currency);
  const paid = before?.kind === 'grader_tokens' ? before : NO_TOKENS;
  const after: ChargedLine =
    kind === 'compute'
      ? { kind, model, amount, seconds: charge.seconds + (before?.kind === kind ? before.seconds : 0) }
      : {
          kind,
          model,
          amount,
          prompt_tokens: paid.prompt_tokens + charge.prompt_tokens,
          cached_tokens: paid.cached_tokens + charge.cached_tokens,
          completion_tokens: paid.completion_tokens + charge.completion_tokens,
        };
  return before ? lines.map((line) => (line === before ? after : line)) : [...lines, after];
}

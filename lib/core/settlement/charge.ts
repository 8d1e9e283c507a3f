import * as z from 'zod';
import { formatCents, sumCents, toCents } from '../money/money.ts';
import { lineSchemaWith, type ShownLine, showLine, shownLineSchema } from '../pricing/line-schema.ts';
import { centsOf, emptyLinesOf, type Line, lineKeyOf, type Pricing } from '../pricing/lines.ts';
import { combined } from '../pricing/quantities.ts';

const stepRanges = z.array(z.object({ attempt: z.int(), first: z.int(), last: z.int() }));

/** A charge may lack these, as one with very many steps does. The job's statement always gives them. */
export const stepFields = {
  steps: stepRanges.describe('What this charge pays for'),
  refunded_steps: stepRanges.describe('What an earlier charge paid for and this one takes back'),
  missing_steps: stepRanges.describe('Those of `steps` that were never reported, and count as nothing'),
  corrected_steps: stepRanges.describe(
    "For an adjustment, or a period's further charge: the steps that were corrected or came late",
  ),
};

const common = {
  object: z.literal('billing.charge'),
  id: z.string(),
  job_id: z.string(),
  project_id: z.string(),
  /** Who pays. Where a charge names no customer, its project pays. */
  customer_id: z.string().optional(),
  created_at: z.int(),
  /** Counts the job's charges from 1, in the order in which they were made. */
  sequence: z.int(),
  reason: z.enum([
    'succeeded',
    'paused',
    'cancelled',
    'failed',
    'long_pause',
    'period_end',
    'adjustment',
    'refund',
    'rebill',
  ]),
  /** The end of the path that the line is paid up to with this charge. */
  paid_to: z.object({ attempt: z.int(), step: z.int() }),
  explanation: z.string().optional().describe('Why it was made. An old charge may lack it'),
  corrects: z.array(z.string()).optional().describe('The earlier charges that paid for what this one changes'),
  ...z.object(stepFields).partial().shape,
};

export const jobChargeSchema = lineSchemaWith(common);
export type JobCharge = z.output<typeof jobChargeSchema>;

const withoutJob = z
  .object(common)
  .pick({ object: true, id: true, created_at: true, sequence: true, explanation: true, corrects: true })
  .extend({ job_id: z.null(), customer_id: z.string(), reason: z.enum(['period_end', 'adjustment']) });

export const usageChargeSchema = shownLineSchema.options[2]
  .extend({
    ...withoutJob.shape,
    project_id: z.string(),
    model: z.string().nullable().describe('Null unless its price depends on the model'),
  })
  .describe("A day of a project's usage outside jobs, at one price");
export type UsageCharge = z.output<typeof usageChargeSchema>;

export const commitmentChargeSchema = withoutJob
  .extend({
    kind: z.literal('commitment'),
    commitment_id: z.string(),
    project_id: z.null(),
    model: z.null(),
    amount: z.string(),
    currency: z.string(),
  })
  .describe('The shortfall on a commitment');
export type CommitmentCharge = z.output<typeof commitmentChargeSchema>;

export const chargeSchema = z.union([...jobChargeSchema.options, usageChargeSchema, commitmentChargeSchema]);
export type Charge = z.output<typeof chargeSchema>;

type Subject =
  | Pick<JobCharge, 'job_id'>
  | Pick<UsageCharge, 'job_id' | 'customer_id' | 'project_id'>
  | Pick<CommitmentCharge, 'job_id' | 'customer_id' | 'commitment_id'>;

/**
 * What a charge is for: a job, a project's usage outside jobs, or a commitment. Each subject numbers its own charges, and
 * counts as one job on invoices and credit notes. A job's subject is its id. The others have a `!`, which no id has.
 * They also name the customer, since a project can move and two customers can give their commitments the same id.
 */
export function subjectOf(charge: Subject): string {
  if (charge.job_id !== null) return charge.job_id;
  if ('commitment_id' in charge) return `commitment!${charge.customer_id}!${charge.commitment_id}`;
  const { project_id, customer_id } = charge;
  return project_id === customer_id ? `usage!${project_id}` : `usage!${customer_id}!${project_id}`;
}

export function chargeId(subject: string, sequence: number): string {
  return `ch-${subject}-${sequence}`;
}

/** The inverse of `chargeId`. Undefined for text that is no charge's id. */
export function parseChargeId(id: string): { subject: string; sequence: number } | undefined {
  const [, subject, sequence] = /^ch-([\w.:!-]{1,300})-(\d{1,9})$/.exec(id) ?? [];
  return subject ? { subject, sequence: Number(sequence) } : undefined;
}

/** The part of a charge that comes from its line. */
export type Difference = ShownLine;

/** All that one line has been charged. Plain JSON. */
export interface ChargedLine extends Pick<Line, 'key' | 'isDeferred' | 'quantities'> {
  amount: string;
}

/** Each line's total less all that it has been charged. Nothing where no quantity changed, or there is no price. */
export function differencesOf(
  lines: readonly Line[],
  charged: readonly ChargedLine[],
  prices: Pricing,
): { key: string; isDeferred: boolean; meters: Line['meters']; difference: Difference }[] {
  const { currency } = prices;
  return emptyLinesOf(prices).flatMap((empty) => {
    const line = lines.find((each) => each.key === empty.key) ?? empty;
    const { key, isDeferred } = line;
    const before = charged.find((each) => each.key === key);
    const quantities = combined(line.quantities, -1n, before?.quantities ?? {});
    if (!line.isPriced || !Object.values(quantities).some(Boolean)) return [];
    const amount = formatCents(line.cents - toCents(before?.amount ?? '0', currency), currency);
    // The empty line has all the rates, also for tokens that are being taken back.
    return [{ key, isDeferred, meters: empty.meters, difference: showLine(empty, quantities, { amount, currency }) }];
  });
}

/** The lines' totals once `charge` has been made. */
export function addCharge(charged: readonly ChargedLine[], charge: Difference): ChargedLine[] {
  if (charge.kind === 'refund') return [...charged];
  const key = lineKeyOf(charge);
  const before = charged.find((line) => line.key === key);
  const after = {
    key,
    isDeferred: charge.kind === 'grader_tokens',
    quantities: combined(before?.quantities ?? {}, 1n, charge),
    amount: formatCents(sumCents(before ? [before, charge] : [charge], charge.currency), charge.currency),
  };
  return before ? charged.map((line) => (line === before ? after : line)) : [...charged, after];
}

/** Whether a line's amount is not what its own quantities come to. */
export function isMispriced({ key, quantities, amount }: ChargedLine, prices: Pricing | null): boolean {
  const line = prices && emptyLinesOf(prices).find((each) => each.key === key);
  return !line || !prices || centsOf(quantities, line, prices) !== toCents(amount, prices.currency);
}

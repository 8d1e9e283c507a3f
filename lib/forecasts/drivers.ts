import type { GraderReport } from '../core/events/fields.ts';
import type { Claim } from '../core/lineage/claim.ts';
import { NO_TOKENS, sumWork, type Tokens, type Usage } from '../core/metering/usage.ts';
import type { Cents } from '../core/money/money.ts';
import type { JobPrices } from '../core/pricing/job-prices.ts';
import { graderCents, priceOf } from '../core/pricing/lines.ts';
import { wholeSeconds } from '../core/time.ts';
import type { WholeJob } from '../jobs/history.ts';
import { increments } from '../statements/running-totals.ts';

const PARTS = ['sampling', 'grading', 'training', 'validation'] as const;
export type Activity = (typeof PARTS)[number] | 'other';

export interface GraderCost extends Tokens {
  name: string | null;
  model: string;
  cents: Cents;
}

/** Where the spend so far went. The activities and the graders add up to it. */
export interface Drivers {
  activities: { kind: Activity; seconds: number; cents: Cents }[];
  graders: GraderCost[];
  /** Of validations that were reported on their own. Those inside a step cannot be told from the step's. */
  validationTokenCents: Cents;
}

export function driversOf({ standing }: WholeJob, prices: JobPrices): Drivers {
  const price = (usage: Usage): Cents => priceOf(usage, prices);
  const times = Object.entries(timeByActivity(standing.claim)).map(([kind, duration_ms]) => ({
    kind: kind as Activity,
    usage: { duration_ms, graders: [] },
  }));
  const seconds = increments(times, ({ duration_ms }) => BigInt(wholeSeconds(duration_ms)));
  const validations = standing.claim.path.reports.filter(({ type }) => type === 'validation.completed');
  return {
    activities: [...increments(times, price)]
      .filter(([{ usage }]) => usage.duration_ms > 0)
      .map(([time, cents]) => ({ kind: time.kind, seconds: Number(seconds.get(time)), cents })),
    graders: graderCosts(standing.claim, prices),
    validationTokenCents: price({ ...sumWork(validations), duration_ms: 0 }),
  };
}

/** In whole milliseconds that add up to the claim's. Parts that overlap share their step in proportion. */
function timeByActivity({ path, usage }: Claim): Record<Activity, number> {
  const ms = { sampling: 0, grading: 0, training: 0, validation: 0 };
  for (const report of path.reports) {
    const parts = report.type === 'step.completed' ? report.breakdown_ms : { validation: report.duration_ms };
    if (!parts) continue;
    const explained = PARTS.reduce((sum, part) => sum + (parts[part] ?? 0), 0);
    const scale = explained > report.duration_ms ? report.duration_ms / explained : 1;
    for (const part of PARTS) ms[part] += (parts[part] ?? 0) * scale;
  }
  let left = usage.duration_ms;
  for (const part of PARTS) {
    ms[part] = Math.min(Math.round(ms[part]), left);
    left -= ms[part];
  }
  return { ...ms, other: left };
}

/** One for each name and model. */
function graderCosts({ path, unfinished }: Claim, prices: JobPrices): GraderCost[] {
  const priceByName = new Map(prices.graders.map((price) => [price.name, price]));
  const reports = [...path.reports, unfinished].flatMap((work) => work?.graders ?? []);
  const byModel = Map.groupBy(reports, ({ model }) => priceByName.get(model)?.model ?? model);
  return [...byModel].flatMap(([model, ofModel]) => {
    const rates = priceByName.get(ofModel[0]?.model ?? '')?.rates;
    const named = [...Map.groupBy(ofModel, ({ name }) => name ?? null)].map(([name, graders]) => ({
      name,
      usage: sumWork([{ duration_ms: 0, graders: graders.map((grader): GraderReport => ({ ...grader, model })) }]),
    }));
    const tokensOf = (usage: Usage): Tokens => usage.graders[0] ?? NO_TOKENS;
    const cents = increments(named, (usage) => (rates ? graderCents(tokensOf(usage), rates, prices.currency) : 0n));
    return named.map((each) => ({ name: each.name, model, ...tokensOf(each.usage), cents: cents.get(each) ?? 0n }));
  });
}

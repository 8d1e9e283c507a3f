import { type Cents, type Currency, formatCents, roundHalfUp } from '../core/money/money.ts';
import { graderCents } from '../core/pricing/lines.ts';
import { moneyText } from '../core/wording.ts';
import type { Prices } from '../prices/schemas.ts';
import type { Activity, Drivers, GraderCost } from './drivers.ts';
import type { Forecast } from './forecast-schema.ts';

type Advice = Forecast['advice'][number];

export interface Costing {
  drivers: Drivers;
  currency: Currency;
  spend: Cents;
  /** What the whole run comes to, where that is known. */
  total: Cents | undefined;
  evalInterval: number | undefined;
  /** The grader models that the project could use. */
  graderPrices: Prices['graders'];
}

/** A smaller part of the spend than this is not worth a customer's thought. */
const LEAST_PERCENT = 5n;
const DOMINANT_PERCENT = 40n;
const MOST_GRADERS_ADVISED = 3;

/** Each saving is worked out from the job's own spend, and scaled to the whole run where that has a forecast. */
export function adviceOf(costing: Costing): Advice[] {
  if (costing.spend <= 0n) return [];
  const dearestGraders = costing.drivers.graders.toSorted((a, b) => Number(b.cents - a.cents));
  return [
    validateLess(costing),
    ...dearestGraders.slice(0, MOST_GRADERS_ADVISED).map((grader) => cheaperGrader(costing, grader)),
    quickerGrader(costing),
    lessSampling(costing),
  ].filter((advice) => advice !== undefined);
}

function costOf({ drivers }: Costing, activity: Activity): Cents {
  return drivers.activities.find(({ kind }) => kind === activity)?.cents ?? 0n;
}

function reaches({ spend }: Costing, cents: Cents, percent: bigint): boolean {
  return 100n * cents >= percent * spend;
}

function saving(costing: Costing, soFar: Cents, code: Advice['code'], change: string): Advice {
  const { spend, total } = costing;
  const cents = total === undefined ? soFar : roundHalfUp(soFar * total, spend);
  const scope = total === undefined ? 'on the steps so far' : 'on a run like this';
  return {
    code,
    message: `${change} would save about ${moneyText(cents, costing.currency)} ${scope}.`,
    saving: formatCents(cents, costing.currency),
  };
}

function validateLess(costing: Costing): Advice | undefined {
  const cents = costOf(costing, 'validation') + costing.drivers.validationTokenCents;
  if (!reaches(costing, cents, LEAST_PERCENT)) return undefined;
  const { evalInterval: every } = costing;
  const lessOften = every ? `Raising eval_interval from ${every} to ${2 * every} or halving` : 'Halving';
  return saving(
    costing,
    cents / 2n,
    'validate_less',
    `Validation has cost ${moneyText(cents, costing.currency)} so far. ${lessOften} eval_samples`,
  );
}

/** The dearest model that at least halves the cost, since the cheapest of all is the least likely to grade as well. */
function cheaperGrader(costing: Costing, grader: GraderCost): Advice | undefined {
  if (!reaches(costing, grader.cents, LEAST_PERCENT)) return undefined;
  const [other] = costing.graderPrices
    .map((rates) => ({ model: rates.model, cents: graderCents(grader, rates, costing.currency) }))
    .filter(({ model, cents }) => model !== grader.model && 2n * cents <= grader.cents)
    .sort((a, b) => Number(b.cents - a.cents));
  if (!other) return undefined;
  const subject = grader.name === null ? grader.model : `the grader "${grader.name}" (${grader.model})`;
  const change = `Tokens of ${subject} have cost ${moneyText(grader.cents, costing.currency)} so far. If it grades well enough, ${other.model} with as many tokens`;
  return saving(costing, grader.cents - other.cents, 'cheaper_grader', change);
}

function quickerGrader(costing: Costing): Advice | undefined {
  const cents = costOf(costing, 'grading');
  if (!reaches(costing, cents, 2n * LEAST_PERCENT)) return undefined;
  const change = `Waiting for graders has cost ${moneyText(cents, costing.currency)} of training time so far. Graders twice as quick (a model that does not reason, or faster Python)`;
  return saving(costing, cents / 2n, 'quicker_grader', change);
}

/** A job runs at one multiplier, so its figures cannot say what another would cost. */
function lessSampling(costing: Costing): Advice | undefined {
  const cents = costOf(costing, 'sampling');
  const isLargest = costing.drivers.activities.every((activity) => activity.cents <= cents);
  if (!isLargest || !reaches(costing, cents, DOMINANT_PERCENT)) return undefined;
  const message = `Sampling has cost ${moneyText(cents, costing.currency)}, the largest part of the training time. A lower compute_multiplier samples less. This job cannot show how much that would save.`;
  return { code: 'compute_multiplier', message, saving: null };
}

import { revisionOf } from '../events/identity.ts';
import type { Facts } from '../events/job-log.ts';
import type { BillingEvent, EventOf } from '../events/schema.ts';
import { billingEvents, type Claim, claimOf } from '../lineage/claim.ts';
import { headOf } from '../lineage/head.ts';
import { reportedUsage } from '../lineage/reports.ts';
import { meterOf } from '../metering/meters.ts';
import { sumWork } from '../metering/usage.ts';
import type { Currency } from '../money/money.ts';
import { isOnTerms, type JobPrices, pricesFor, worthKeeping } from '../pricing/job-prices.ts';
import { linesOf } from '../pricing/lines.ts';
import type { PriceBook } from '../pricing/price-book.ts';
import { wholeSeconds } from '../time.ts';
import { type Account, FINAL_TURN, turnOf } from './account.ts';
import { addCharge, type Charge, chargeId, type Difference, differencesOf } from './charge.ts';
import { type Obstacle, obstacleTo, spanning } from './obstacles.ts';

export const GRADERS_BILLED = ['after_training', 'each_settlement'] as const;
export type GradersBilled = (typeof GRADERS_BILLED)[number];

/** Who is settling decides what may be done: ingest charges time alone, and only reconciliation gives up. */
export interface Terms {
  book: PriceBook;
  now: number;
  gradersBilled: GradersBilled;
  /** False leaves grader tokens to their own function, and says so in `gradersDue`. */
  billsGraders: boolean;
  /** Counts as nothing the missing steps of a billing event that has waited this long. */
  giveUpAfterMs?: number;
  /** Bills the grader tokens of a job that has been paused this long. */
  longPauseMs?: number;
  /** Leaves later billing events for another call once this many charges are made. */
  mostCharges?: number;
}

export interface Review {
  event: BillingEvent;
  claim: Claim;
  obstacle: Obstacle | null;
}

export interface Settlement {
  account: Account;
  currency: Currency;
  /** The job's prices, also for models that have none. Null until `job.created` arrives. */
  prices: JobPrices | null;
  /** What is newly due. `account` has counted it. */
  charges: Charge[];
  /** The latest settled billing event and those after it. */
  reviews: Review[];
  gradersDue: boolean;
}

/** Older waiting events than these need no clock of their own: they are skipped when a later one settles. */
const MOST_TIMED = 50;

const REASONS = {
  'job.paused': 'paused',
  'job.succeeded': 'succeeded',
  'job.failed': 'failed',
  'job.cancelled': 'cancelled',
} as const;

/** Compares what a job owes with what it has been charged. Given its own result, it finds nothing more to do. */
export function settlementOf(facts: Facts, before: Account, terms: Terms): Settlement {
  const { created } = facts;
  const { currency } = terms.book;
  if (!created) return { account: before, currency, prices: null, charges: [], reviews: [], gradersDue: false };

  const keepsPrices = before.prices && (before.chargeCount > 0 || isOnTerms(before.prices, created));
  const unfinished = facts.final?.type === 'job.cancelled' ? facts.final.unfinished : undefined;
  const meters = [...reportedUsage(facts).keys(), ...sumWork(unfinished ? [unfinished] : []).keys()];
  const prices = pricesFor(terms.book, created, meters, keepsPrices ? before.prices : null);
  const account: Account = { ...before, prices: worthKeeping(prices), waiting: [] };
  const job: Settling = {
    facts,
    created,
    terms,
    currency,
    prices,
    account,
    charges: [],
    reviews: [],
    gradersDue: false,
  };

  for (const event of billingEvents(facts)) {
    const turn = turnOf(event);
    if (turn < (before.settled?.turn ?? 0)) continue;
    if (job.charges.length >= (terms.mostCharges ?? Infinity)) break;
    const since = before.waiting.find((entry) => entry.turn === turn)?.since ?? terms.now;
    const review = reviewOf(job, event, since);
    if (review.obstacle?.kind === 'waiting') account.waiting = [...account.waiting, { turn, since }].slice(-MOST_TIMED);
    if (review.obstacle) job.reviews.push(review);
    else settleEvent(job, review);
  }
  return { account, currency, prices, charges: job.charges, reviews: job.reviews, gradersDue: job.gradersDue };
}

interface Settling extends Settlement {
  facts: Facts;
  created: EventOf<'job.created'>;
  terms: Terms;
  prices: JobPrices;
}

function reviewOf({ facts, created, terms, account }: Settling, event: BillingEvent, waitingSince: number): Review {
  const claim = claimOf(facts, event);
  const obstacle = obstacleTo(event, claim, created, account.givenUp);
  const waitedEnough = terms.now - waitingSince >= (terms.giveUpAfterMs ?? Infinity);
  // Missing steps can be counted as nothing. A missing start is never guessed.
  if (obstacle?.kind !== 'waiting' || obstacle.starts.length > 0 || !waitedEnough) return { event, claim, obstacle };
  account.givenUp = spanning([...account.givenUp, ...obstacle.steps]);
  return { event, claim, obstacle: obstacleTo(event, claim, created, account.givenUp) };
}

function settleEvent(job: Settling, review: Review): void {
  const { account, terms } = job;
  const { event, claim } = review;
  const turn = turnOf(event);
  const earlier = account.settled?.turn === turn ? account.settled : null;
  const reason = REASONS[event.type];
  const lines = linesOf(claim.usage, job.prices);
  const due = differencesOf(lines, account.lines, job.prices);
  const graders = due.filter(({ isDeferred }) => isDeferred);
  const namesOf = (key: string): string[] => [
    ...new Set(lines.find((line) => line.key === key)?.meters.map((meter) => meterOf(meter).name)),
  ];
  const wasUnpriced = (key: string): boolean => namesOf(key).some((name) => earlier?.unpricedGraders.includes(name));

  for (const { difference } of due.filter(({ isDeferred }) => !isDeferred))
    charge(job, review, difference, earlier?.computeBilled ? 'adjustment' : reason);

  const billedAtThisEvent = turn === FINAL_TURN || terms.gradersBilled === 'each_settlement';
  const gradersOwed = billedAtThisEvent || earlier?.gradersBilled === true || isLongPause(job, event);
  const firstReason = billedAtThisEvent ? reason : 'long_pause';
  job.gradersDue = gradersOwed && !terms.billsGraders && graders.length > 0;
  if (gradersOwed && terms.billsGraders) {
    for (const { key, difference } of graders) {
      charge(job, review, difference, earlier?.gradersBilled && !wasUnpriced(key) ? 'adjustment' : firstReason);
    }
  }

  const unpriced = lines.filter(
    (line) => line.isDeferred && (!line.isPriced || (job.gradersDue && wasUnpriced(line.key))),
  );
  account.settled = {
    turn,
    computeBilled: lines.every((line) => line.isDeferred || line.isPriced),
    gradersBilled: earlier?.gradersBilled === true || (gradersOwed && !job.gradersDue),
    unpricedGraders: unpriced.flatMap(({ key }) => namesOf(key)).slice(0, 32),
  };
  // Whatever came before and could not settle is skipped.
  account.waiting = [];
  job.reviews = [review];
}

function isLongPause({ facts, terms }: Settling, event: BillingEvent): boolean {
  if (terms.now - event.time < (terms.longPauseMs ?? Infinity)) return false;
  return billingEvents(facts).at(-1) === event && headOf(facts).kind === 'paused';
}

function charge(job: Settling, { event, claim }: Review, difference: Difference, reason: Charge['reason']): void {
  const { account, created } = job;
  account.lines = addCharge(account.lines, difference);
  account.chargeCount += 1;
  account.createdRevision ??= revisionOf(created);
  job.charges.push({
    object: 'billing.charge',
    id: chargeId(created.job_id, account.chargeCount),
    job_id: created.job_id,
    project_id: created.project_id,
    created_at: wholeSeconds(reason === 'adjustment' || reason === 'long_pause' ? job.terms.now : event.time),
    sequence: account.chargeCount,
    reason,
    paid_to: claim.ends[0],
    ...difference,
  });
}

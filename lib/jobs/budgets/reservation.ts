import type { BudgetRefusal, PausedBy, Room } from '../../core/budgets/grant.ts';
import { refusalIn, windowIn } from '../../core/budgets/grant.ts';
import type { Limits } from '../../core/budgets/limits.ts';
import { limitOf, thresholdsOf } from '../../core/budgets/limits.ts';
import type { Need } from '../../core/budgets/need.ts';
import { needOf } from '../../core/budgets/need.ts';
import { mayBeTraining } from '../../core/budgets/spent.ts';
import { headOf } from '../../core/lineage/head.ts';
import type { JobLog } from '../../core/lineage/job-log.ts';
import type { Picodollars } from '../../core/money/money.ts';
import { picodollarsPerCent, positive, sumCents, toPicodollars } from '../../core/money/money.ts';
import type { Month } from '../../core/months.ts';
import { boundsOf, monthAt } from '../../core/months.ts';
import { SECOND_MS } from '../../core/time.ts';
import type { Services } from '../../platform/services.ts';
import type { Assessment } from '../assessment.ts';
import type { JobView } from '../read.ts';
import type { JobRecord } from '../store/job-record.ts';
import { STRIDE_STEPS } from '../watermark.ts';
import type { Progress } from './earmarks.ts';
import { carriedOn, leftOf, roomForWindow, roomToGoOn, withEarmark } from './earmarks.ts';
import { isMoving, leaveOtherPools, prepareMove } from './moves.ts';
import type { Figures, PoolId } from './pools.ts';
import { NO_FIGURES } from './pools.ts';
import type { EntryRequest, Reserved } from './reserve.ts';
import { reserveShare } from './reserve.ts';
import { budgetsAhead, keptForLostWork, roomIn } from './shared-budgets.ts';

/** What a job asks of its budgets. */
export interface Ask {
  /**
   * `run` and `resume` may be refused. A job that is `stopping` needs room for its `stepsLeft`, and a `stopped` one for
   * nothing. `stray` only asks whether there is room, for a paused job whose worker has gone on.
   */
  intent: 'run' | 'resume' | 'stray' | 'stopping' | 'stopped';
  stepsLeft: number;
  pausedBy: PausedBy | null;
  recalledBy: PoolId | undefined;
}

/** Their answer. */
export interface BudgetGrant {
  need: Need;
  refusal: BudgetRefusal | undefined;
  /** The steps of its quiet window. */
  steps: number;
  /** More is reserved than the next record will need. That record must be committed, and the job looked at again. */
  mustLookAgain: boolean;
  overcommitted: PoolId[];
}

export function jobLimitsOf({ limit }: JobRecord, log: JobLog): Limits {
  return { amount: log.created?.spend_limit ?? null, ...limit };
}

export function needIn({ log, settlement: { prices }, billing }: Omit<JobView, 'job'>, month: Month): Need | undefined {
  return prices ? needOf(log, prices, billing, boundsOf(month)[0] * SECOND_MS) : undefined;
}

/** What a job has spent, as a pool counts it. Charges count as accrued until a record that has posted them says otherwise. */
export function spentFigures({ record, billing: { currency } }: Omit<JobView, 'job'>, need: Need): Figures {
  const charged = sumCents(record.state.lines, currency) * picodollarsPerCent(currency);
  const { spentInMonth: spent, held, inDoubt } = need;
  return { ...NO_FIGURES, spent, held, inDoubt, accrued: need.spent - charged };
}

/**
 * Asks the job's own limit and then each pool that it shares in. Undefined for a job with no budget. An entry grows
 * before the record that relies on it is committed, and shrinks only after. So a crash leaves too much reserved, never too little.
 * A job that is moving asks only the pools that it stays in.
 */
export async function askBudgets(
  services: Services,
  job: Assessment,
  recordVersion: number,
  ask: Ask,
): Promise<BudgetGrant | undefined> {
  const { record, log, terms } = job;
  const { jobId, hasJustMoved } = record;
  const month = monthAt(terms.now);
  const pools = isMoving(job)
    ? await prepareMove(services.table, job)
    : await leaveOtherPools(services, job, recordVersion, ask.recalledBy);
  const limits = jobLimitsOf(record, log);
  const limit = limitOf(limits);
  const need = limit !== null || pools.length > 0 ? needIn(job, month) : undefined;
  if (!need) return undefined;

  // A window that is open stays as it is, or shrinks. Until a smaller one is committed, the job may use all of it.
  const { quiet } = record.intake;
  const open = quiet?.attempt === need.at.attempt ? Math.max(quiet.before - 1 - need.at.step, 0) : 0;
  const mayHaveWindow =
    ask.intent === 'run' && !ask.recalledBy && !job.isSilent && headOf(log).kind === 'training' && !log.final;
  let verdict: Pick<BudgetGrant, 'refusal' | 'steps'> = {
    refusal: undefined,
    steps: mayHaveWindow ? open || STRIDE_STEPS : 0,
  };
  // `left` is what a pool still has set aside for the job.
  const within = (rooms: readonly Room[], left = 0n, others = NO_FIGURES): typeof verdict => {
    const mayBeRefused = ask.intent !== 'stopping' && ask.intent !== 'stopped';
    const refusal =
      verdict.refusal ??
      rooms
        .map((room) =>
          mayBeRefused ? refusalIn(roomToGoOn(room, left, need, others), need, ask.intent === 'resume') : undefined,
        )
        .find(Boolean);
    const stepsIn = (most: number, room: Room): number => windowIn(roomForWindow(room, left, need), need, most);
    return { refusal, steps: refusal ? 0 : rooms.reduce(stepsIn, verdict.steps) };
  };
  if (limit !== null) verdict = within([ownRoom(toPicodollars(limit), limits, need)]);

  const spent = { ...spentFigures(job, need), charging: chargingOf(job) };
  const answers: [PoolId, Reserved][] = [];
  for (const id of pools) {
    let latest = verdict;
    const decide: EntryRequest['decide'] = (budgets, others, old) => {
      const earmark = carriedOn(old?.earmark, progressOf(services, job, need), terms.now);
      const left = leftOf(earmark, need.spent) + keptForLostWork(budgets, spent);
      const ahead = budgetsAhead(budgets, terms.now, need);
      const toGoOn = budgets.some(({ topUp }) => topUp) ? wantedToGoOn(job, need) : 0n;
      const rooms = ahead.budgets.map((budget) => roomIn(budget, others, { ...spent, wanted: toGoOn }));
      latest = within(rooms, left, others);
      latest.steps = Math.min(latest.steps, ahead.mostSteps);
      const wanted = { ...spent, ...reservedFigures(job, need, ask, latest.refusal) };
      wanted.allowed += need.priceOfWindow(Math.max(latest.steps, open));
      const figures = withEarmark(wanted, left, need, rooms, others);
      const pausedBy =
        ask.intent === 'run'
          ? (latest.refusal?.pausedBy ?? null)
          : ask.intent === 'resume' && !latest.refusal
            ? null
            : ask.pausedBy;
      const isWaitingForMoney =
        pausedBy === 'balance' || (ask.intent === 'resume' && latest.refusal?.kind === 'balance');
      if (figures.running > 0n || isWaitingForMoney) figures.wanted = positive(toGoOn - figures.setAside);
      const isOpen = job.billing.state !== 'settled' || mayBeTraining(job.billing) || spent.charging > 0n;
      const isUsedUp = ask.intent === 'run' && need.isKnown && need.spent > 0n;
      return { isOpen, pausedBy, figures, earmark, usedUp: isUsedUp ? latest.refusal?.kind : undefined };
    };
    const isRefused = (): boolean => latest.refusal?.kind === 'balance';
    answers.push([
      id,
      await reserveShare(services, id, { jobId, recordVersion, hasJustMoved, month, decide, isRefused }),
    ]);
    verdict = latest;
  }
  const isTightened = open > verdict.steps || (quiet !== null && !quiet.ceilings);
  return {
    need,
    ...verdict,
    mustLookAgain: isTightened || answers.some(([, { needsNewerRecord }]) => needsNewerRecord),
    overcommitted: answers.flatMap(([id, { isOvercommitted }]) => (isOvercommitted ? [id] : [])),
  };
}

/**
 * A job is paused when two more steps do not fit. With a third, a top-up has one step's time in which to arrive. The price
 * of a step may come from a report that is in doubt, so a job that has any such work wants nothing.
 */
function wantedToGoOn({ log }: Assessment, { inDoubt, isKnown, isFree, priceOfNext }: Need): Picodollars {
  return log.final || inDoubt > 0n || !isKnown || isFree ? 0n : priceOfNext(3);
}

function progressOf({ settings }: Services, { log, heardAt }: Assessment, { spent }: Need): Progress {
  const silentAt = heardAt + settings.silentAfterSeconds * SECOND_MS;
  return { spent, pauses: log.pauses.length, hasEnded: log.final !== undefined, silentAt };
}

/** What the job's next record charges for its work. */
function chargingOf({ record, settlement, billing: { currency } }: Assessment): Picodollars {
  const cents = sumCents(settlement.state.lines, currency) - sumCents(record.state.lines, currency);
  return positive(cents) * picodollarsPerCent(currency);
}

function ownRoom(limit: Picodollars, { alertPercents }: Limits, { spent }: Need): Room {
  const warnAt = thresholdsOf(limit, alertPercents).find(({ at }) => at > spent)?.at;
  return { kind: 'job_limit', limit, spent, reserved: 0n, allowed: 0n, perStep: 0n, warnAt };
}

/**
 * Two steps for a job that goes on, and the step under way for one that is told to pause. A silent job holds nothing.
 *
 * When a recall pauses a job, no report of the job's own will be tried again if the command is not sent. So its second step
 * counts as a quiet window until the next pass, which follows the sending. After a crash, the next recall then finds the job.
 */
function reservedFigures(
  { isSilent }: Assessment,
  need: Need,
  { intent, stepsLeft, recalledBy }: Ask,
  refusal: BudgetRefusal | undefined,
): Partial<Figures> {
  if (isSilent || intent === 'stopped' || intent === 'stray' || (intent === 'resume' && refusal)) return {};
  if (intent === 'stopping') return { reserved: need.priceOfNext(stepsLeft) };
  if (!refusal) return { reserved: need.reserve, perStep: need.perStep, running: 1n };
  const reserved = need.priceOfNext(1);
  return { reserved, allowed: recalledBy ? positive(need.reserve - reserved) : 0n };
}

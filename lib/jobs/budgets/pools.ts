import { isDeepStrictEqual } from 'node:util';
import type { Day } from '../../accounts/ledger/days.ts';
import type { BudgetKind, BudgetRefusal, PausedBy } from '../../core/budgets/grant.ts';
import type { Limits } from '../../core/budgets/limits.ts';
import { type Picodollars, positive } from '../../core/money/money.ts';
import type { Month } from '../../core/months.ts';
import type { Versioned } from '../../platform/table/documents.ts';
import { documentItem, readDocument, writeDocument } from '../../platform/table/documents.ts';
import { dueIndex, type Listing } from '../../platform/table/indexes.ts';
import { RACED, untilWritten } from '../../platform/table/races.ts';
import type { Table } from '../../platform/table/table.ts';

/*
 * The jobs of a project, or of a customer, that has a budget share a pool. Each job has an entry there, which is replaced
 * and never added to, and the pool's own item holds their totals, so that one write decides who gets what is left.
 */

/** Whose pool it is. */
export interface PoolId {
  kind: 'project' | 'customer';
  id: string;
}

/** How each kind of pool's partition key begins. Reconciliation's messages name the kinds in the same way. */
export const POOL_PREFIXES = { project: 'limit', customer: 'budget' } as const;

export function isAmong(pools: readonly PoolId[], { kind, id }: PoolId): boolean {
  return pools.some((pool) => pool.kind === kind && pool.id === id);
}

type Owners = Pick<Listing, 'projectId' | 'customerId'>;

/** The pools of a job's project and of its customer, whether or not they have a budget. */
export function ownersOf({ projectId, customerId }: Owners): PoolId[] {
  return [
    ...(projectId ? [{ kind: 'project', id: projectId } as const] : []),
    ...(customerId ? [{ kind: 'customer', id: customerId } as const] : []),
  ];
}

export function belongsIn(id: PoolId, job: Owners): boolean {
  return isAmong(ownersOf(job), id);
}

/** They are stored in this order, and an item that lacks the last ones has zero for them. */
const FIGURES = [
  'spent',
  'held',
  'accrued',
  'reserved',
  'allowed',
  'perStep',
  'running',
  'charging',
  'setAside',
  'covered',
  'inDoubt',
  'wanted',
  'open',
  'unmeasured',
] as const;

/**
 * In picodollars, but for `open`, `running`, `covered` and `unmeasured`, which count jobs.
 * `spent` is the work done in the month, `held` the part in doubt, and
 * `accrued` all that is not yet charged. `reserved` is kept for steps under way, and `allowed` for quiet windows.
 * `charging` is the part of `accrued` that is on its way to the ledger, and so may be in both.
 * `setAside` is what is left of earmarks, and `covered` counts the running jobs whose whole reserve comes out of theirs.
 * Two figures decide on an automatic top-up: `inDoubt` is the part of `accrued` that may never be charged, and `wanted` is
 * what jobs need to have available so as not to be paused at their next step.
 * `unmeasured` counts the running jobs that have yet to report a step.
 */
export type Figures = Record<(typeof FIGURES)[number], bigint>;
export const NO_FIGURES = Object.fromEntries(FIGURES.map((figure) => [figure, 0n])) as Figures;

/** An amount that was set aside for a job when it was authorized. Its amounts are whole picodollars, as text. */
export interface Earmark {
  /** Tells apart two requests for the same job. */
  id: string;
  amount: string;
  /** The job's spend, and the number of its pauses, when it was authorized. */
  spentBefore: string;
  pauses: number;
  /** It lapses then, unless the job has been heard from since. */
  until: number;
  /** What it replaced. That is put back if another of the job's pools refuses the same request. */
  former?: { earmark: Earmark; setAside: string } | undefined;
}

export interface PoolEntry {
  jobId: string;
  /** The version of the job's record that it was worked out from, or -1 for a job that has only been authorized. */
  recordVersion: number;
  /** The version of the pool that took it in. */
  poolVersion: number;
  month: Month;
  /** Only open entries are recalled, so that of a job which has no record yet is never open. */
  isOpen: boolean;
  pausedBy: PausedBy | null;
  figures: Figures;
  earmark?: Earmark | undefined;
  /** The answers to the requests that waited in line for this entry, by id. Null where a request was too old to be decided. */
  answers?: Record<string, Answer | null> | undefined;
}

/** What a pool answers to a request. */
export interface Answer {
  /** Only for a job's report. */
  verdict?: Verdict | undefined;
  /** Only for a claim: the budget that has too little left for it. */
  tooLittle?: Left | undefined;
  /** There may be enough for the claim after all, once other jobs' quiet windows and charges under way have been looked into. */
  isUnsure?: boolean | undefined;
  /**
   * The entry was not replaced, and a newer job record can replace it. Either another handler that read the same record may
   * be about to rely on it, or the job left the pool under the same record.
   */
  needsNewerRecord: boolean;
  isOvercommitted: boolean;
}

/** Whether a job may train on, and the steps of its quiet window. */
export interface Verdict {
  refusal: BudgetRefusal | undefined;
  steps: number;
}

/** What one budget has left. */
export interface Left {
  kind: BudgetKind;
  amount: Picodollars;
}

/** The entry of a job that the pool has not taken in. It counts for nothing. */
export function blankEntry(jobId: string): PoolEntry {
  return { jobId, recordVersion: -1, poolVersion: 0, month: '', isOpen: false, pausedBy: null, figures: NO_FIGURES };
}

export interface Pool extends Limits {
  /** For a prepaid customer: warn when no more than this is left. By default, a fifth of its credit. */
  lowBalance?: string | null | undefined;
  month: Month;
  totals: Figures;
  /** The day of its last change of entries, and how much of `totals.accrued` is from before that day, in picodollars. */
  overnight?: { day: Day; accrued: string };
  /** The outbox: entries that `totals` counts, and that may not be stored yet. */
  pending: PoolEntry[];
  /** How many more times every job of the month must be settled into a new budget's totals. The first can miss one that an index lacks. */
  sweeps: number;
  /** The warnings that have been given, and the amount by which each budget is flagged as passed. */
  alerted: string[];
  passedBy: Partial<Record<BudgetKind, string>>;
  /** The warnings that are due because a budget has had no room for a job. Whoever decided so may die before it gives them. */
  usedUp?: string[];
  /** A function that saw older totals may flag those until it times out. So reconciliation checks the flags after that. */
  checkFlagsAt?: number | undefined;
  /** Missing in a pool from format 2, until it has been checked against all its entries (pool-check.ts). */
  isChecked?: true;
}

export const SWEEPS = 2;

/** Whether the month's jobs have been brought in, and the jobs of others taken out, at least once. */
export function hasBeenReviewed({ sweeps, isChecked }: Pool): boolean {
  return sweeps < SWEEPS && isChecked === true;
}

/** What a pool's jobs had accrued when this day began, and have not been charged since. Credit that expired then may pay for it. */
export function accruedBefore({ overnight, totals }: Pool, day: Day): bigint {
  return overnight && overnight.day >= day ? BigInt(overnight.accrued) : positive(totals.accrued);
}

export function newPool({ amount }: Limits = { amount: null }): Pool {
  return {
    amount,
    month: '',
    totals: NO_FIGURES,
    pending: [],
    sweeps: SWEEPS,
    alerted: [],
    passedBy: {},
    isChecked: true,
  };
}

export function partitionOf({ kind, id }: PoolId): string {
  return `${POOL_PREFIXES[kind]}#${id}`;
}

/** JSON has no big integers. Figures are stored as a list of decimal strings, and any other as an object that says so. */
export function packed(data: object): unknown {
  return JSON.parse(
    JSON.stringify(data, (key, value) => {
      if (key === 'totals' || key === 'figures') return FIGURES.map((figure) => String(value[figure]));
      return typeof value === 'bigint' ? { bigint: String(value) } : value;
    }),
  );
}

export function unpacked<Data>(data: unknown): Data {
  const figuresOf = (texts: string[]): Figures =>
    Object.fromEntries(FIGURES.map((figure, i) => [figure, BigInt(texts[i] ?? 0)])) as Figures;
  return JSON.parse(JSON.stringify(data), (key, value) => {
    if (key === 'totals' || key === 'figures') return figuresOf(value);
    return value?.bigint ? BigInt(value.bigint) : value;
  });
}

/** A write is billed by the kilobyte. A long outbox or a waiting request repeats itself, and deflates to a fraction. */
export const LONGEST_PLAIN_TEXT = 1500;

export async function readPool(table: Table, id: PoolId): Promise<Versioned<Pool> | undefined> {
  const stored = await readDocument<unknown>(
    table,
    { pk: partitionOf(id), sk: 'limit' },
    { 1: (limit: Limits) => packed(newPool(limit)) },
  );
  return stored && { data: unpacked(stored.data), version: stored.version };
}

/**
 * Reconciliation looks at a pool at every run while a job under it is running, is being charged or has money set aside,
 * and until the pool's first check. False if another write came first.
 */
export function writePool(table: Table, id: PoolId, pool: Pool, version: number): Promise<boolean> {
  const { running, charging, setAside } = pool.totals;
  const isBusy = running > 0n || charging > 0n || setAside > 0n;
  const dueAt = pool.sweeps > 0 || !pool.isChecked || isBusy ? 0 : pool.checkFlagsAt;
  const indexes = dueAt === undefined ? {} : dueIndex(id.id, dueAt);
  const item = documentItem({ pk: partitionOf(id), sk: 'limit' }, packed(pool), indexes, LONGEST_PLAIN_TEXT);
  return writeDocument(table, item, version);
}

/** Changes anything of a pool but its totals. Where `change` gives undefined, nothing is written. */
export function amendPool(table: Table, id: PoolId, change: (pool: Pool) => Pool | undefined): Promise<void> {
  return untilWritten(table, partitionOf(id), async () => {
    const stored = await readPool(table, id);
    const pool = change(stored?.data ?? newPool());
    return !pool || (await writePool(table, id, pool, stored?.version ?? 0)) ? undefined : RACED;
  });
}

/** Whether a job is running whose reserve does not all come out of an earmark. */
export function hasUncoveredJobs({ running, covered }: Figures): boolean {
  return running > covered;
}

/** Whether steps may have been taken that the figures do not show. A window that an earmark pays for is not in `allowed`. */
export function mayHaveQuietSteps({ allowed, setAside }: Figures): boolean {
  return allowed > 0n || setAside > 0n;
}

/** Whether settling the job could show that it needs less than its entry holds. */
export function hasSlack({ allowed, charging }: Figures): boolean {
  return allowed > 0n || charging > 0n;
}

/** Whether an entry is closed, and counts for nothing in `month`. */
export function holdsNothing(entry: PoolEntry, month: Month): boolean {
  return !entry.isOpen && isDeepStrictEqual(figuresIn(month, entry.month, entry.figures), NO_FIGURES);
}

/** The most that an entry lets its job spend beyond what the entry counts. */
export function aheadIn({ reserved, setAside, allowed }: Figures): bigint {
  return reserved + setAside + allowed;
}

/** `a` plus `sign` times `b`. */
export function addFigures(a: Figures, sign: 1n | -1n, b: Figures): Figures {
  return Object.fromEntries(FIGURES.map((figure) => [figure, a[figure] + sign * b[figure]])) as Figures;
}

/** An entry's or a pool's figures as they count in `month`: what was spent in an earlier one does not. */
export function figuresIn(month: Month, own: Month, figures: Figures): Figures {
  return own === month ? figures : { ...figures, spent: 0n };
}

import { isDeepStrictEqual } from 'node:util';
import type { Day } from '../../accounts/ledger/days.ts';
import type { BudgetKind, PausedBy } from '../../core/budgets/grant.ts';
import type { Limits } from '../../core/budgets/limits.ts';
import { positive } from '../../core/money/money.ts';
import type { Month } from '../../core/months.ts';
import type { Versioned } from '../../platform/table/documents.ts';
import { dataOf, documentItem, readDocument, writeDocument } from '../../platform/table/documents.ts';
import { dueIndex, type Listing } from '../../platform/table/indexes.ts';
import { RACED, untilWritten } from '../../platform/table/races.ts';
import { LAST, padded } from '../../platform/table/sort-keys.ts';
import type { Query, Table } from '../../platform/table/table.ts';
import { inIndex, itemsOf } from '../../platform/table/table.ts';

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
] as const;

/**
 * In picodollars, but for `running` and `covered`, which count jobs. `spent` is the work done in the month, `held` the part in doubt, and
 * `accrued` all that is not yet charged. `reserved` is kept for steps under way, and `allowed` for quiet windows.
 * `charging` is the part of `accrued` that is on its way to the ledger, and so may be in both.
 * `setAside` is what is left of earmarks, and `covered` counts the running jobs whose whole reserve comes out of theirs.
 * Two figures decide on an automatic top-up: `inDoubt` is the part of `accrued` that may never be charged, and `wanted` is
 * what jobs need to have available so as not to be paused at their next step.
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
  /** A function that saw older totals may flag those until it times out. So reconciliation checks the flags after that. */
  checkFlagsAt?: number | undefined;
  /** It has been checked against all its entries (pool-check.ts). */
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
  return { amount, month: '', totals: NO_FIGURES, pending: [], sweeps: SWEEPS, alerted: [], passedBy: {} };
}

function partitionOf({ kind, id }: PoolId): string {
  return `${POOL_PREFIXES[kind]}#${id}`;
}

/** JSON has no big integers, so figures are stored as a list of decimal strings. */
function packed(data: Pool | PoolEntry): unknown {
  return JSON.parse(
    JSON.stringify(data, (key, value) =>
      key === 'totals' || key === 'figures' ? FIGURES.map((figure) => String(value[figure])) : value,
    ),
  );
}

function unpacked<Data>(data: unknown): Data {
  const figuresOf = (texts: string[]): Figures =>
    Object.fromEntries(FIGURES.map((figure, i) => [figure, BigInt(texts[i] ?? 0)])) as Figures;
  return JSON.parse(JSON.stringify(data), (key, value) =>
    key === 'totals' || key === 'figures' ? figuresOf(value) : value,
  );
}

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
  return writeDocument(
    table,
    documentItem({ pk: partitionOf(id), sk: 'limit' }, packed(pool), dueAt === undefined ? {} : dueIndex(id.id, dueAt)),
    version,
  );
}

/** Changes anything of a pool but its totals. */
export function amendPool(table: Table, id: PoolId, change: (pool: Pool) => Pool): Promise<void> {
  return untilWritten(table, partitionOf(id), async () => {
    const stored = await readPool(table, id);
    return (await writePool(table, id, change(stored?.data ?? newPool()), stored?.version ?? 0)) ? undefined : RACED;
  });
}

export async function readEntry(table: Table, id: PoolId, jobId: string): Promise<Versioned<PoolEntry> | undefined> {
  const stored = await readDocument<unknown>(table, { pk: partitionOf(id), sk: `job#${jobId}` });
  return stored && { data: unpacked(stored.data), version: stored.version };
}

/** Stores an entry unless the same or a later one is there. `known` is what was last read of it. */
export async function storeEntry(
  table: Table,
  id: PoolId,
  entry: PoolEntry,
  known: Versioned<PoolEntry> | undefined,
): Promise<Versioned<PoolEntry>> {
  const pk = partitionOf(id);
  const indexes = {
    ...inIndex('project', `${pk}#${entry.month}`, entry.jobId),
    ...(entry.isOpen && inIndex('open', pk, entry.jobId)),
    ...(entry.earmark && inIndex('list', `${pk}#earmarks`, padded(entry.earmark.until, 13))),
  };
  const item = documentItem({ pk, sk: `job#${entry.jobId}` }, packed(entry), indexes);
  return untilWritten(table, `The share of ${entry.jobId} in ${pk}`, async (races) => {
    const stored = races === 0 ? known : await readEntry(table, id, entry.jobId);
    if (stored && stored.data.poolVersion >= entry.poolVersion) return stored;
    const version = stored?.version ?? 0;
    return (await writeDocument(table, item, version)) ? { data: entry, version: version + 1 } : RACED;
  });
}

/** Every entry of a pool, with those that are only in its outbox, for as long as there is time. No index is read, so none is behind. */
export async function* entriesOf(
  table: Table,
  id: PoolId,
  pool: Pool,
  hasTime: () => boolean,
): AsyncGenerator<PoolEntry> {
  const pending = new Map(pool.pending.map((entry) => [entry.jobId, entry]));
  for await (const item of itemsOf(table, { partition: partitionOf(id), between: ['job#', `job#${LAST}`] })) {
    if (!hasTime()) return;
    const entry = unpacked<PoolEntry>(dataOf(item));
    if (entry.poolVersion < (pending.get(entry.jobId)?.poolVersion ?? 0)) continue;
    pending.delete(entry.jobId);
    yield entry;
  }
  yield* pending.values();
}

/** The ids of a pool's open jobs or, given a month, of the jobs whose entries are that month's. From an index, and so perhaps behind. */
export async function* jobIdsIn(table: Table, id: PoolId, month?: Month, after = ''): AsyncGenerator<string> {
  const query: Query = month
    ? { index: 'project', partition: `${partitionOf(id)}#${month}` }
    : { index: 'open', partition: partitionOf(id) };
  for await (const { sk } of itemsOf(table, { ...query, between: [`${after}!`, LAST], pageSize: 200 }))
    yield sk.slice('job#'.length);
}

/** The ids of the jobs whose earmarks last no later than `time`. From an index, and so perhaps behind. */
export async function* jobIdsEarmarkedUntil(table: Table, id: PoolId, time: number): AsyncGenerator<string> {
  const query: Query = { index: 'list', partition: `${partitionOf(id)}#earmarks`, between: ['0', padded(time, 13)] };
  for await (const { sk } of itemsOf(table, query)) yield sk.slice('job#'.length);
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

/* Reading a customer's journal, and adding to it. */
import { readCustomer } from '../../customers/customers.ts';
import type { Services } from '../../platform/services.ts';
import { RACED, untilWritten } from '../../platform/table/races.ts';
import type { Table } from '../../platform/table/table.ts';
import { openJournal } from '../../upgrade/journal/opening.ts';
import { type InvoicingState, readInvoicingState } from '../ledger/invoicing-state.ts';
import { registerCredited } from '../ledger/registers.ts';
import { creditOf, EMPTY_BOOKS } from './books.ts';
import type { Draft } from './draft.ts';
import type { Commit } from './entries.ts';
import { awaitCommit, nextTaskAt } from './followed.ts';
import { beginDraft } from './next-commit.ts';
import { expireGrants } from './rules/expiry.ts';
import { payDueFromCredit } from './rules/payments.ts';
import { renewGrants } from './rules/repeats.ts';
import { type Standing, standingKey } from './standing.ts';
import { fileRecords, lastCommit, recordAt, storeCommit } from './store.ts';

const NO_COMMIT: Commit = { number: 0, entries: [], books: EMPTY_BOOKS, records: {}, notices: [] };

/** Undefined while what an earlier version stored has yet to be brought into the journal. */
async function headIfOpen(table: Table, customerId: string): Promise<Commit | undefined> {
  const last = await lastCommit(table, customerId);
  if (last?.isOpening) return undefined;
  if (last?.books.closedThrough) return last;
  const state = await readInvoicingState(table, customerId);
  if (last) return asEnrolled(last, state);
  if (state.beforeJournal === undefined) return asEnrolled(NO_COMMIT, state);
  // The journal has been opened since it was looked for.
  return state.beforeJournal === 'opened' ? headIfOpen(table, customerId) : undefined;
}

/** The months that had closed before a customer was first seen are closed for it too, with no commit. */
function asEnrolled(head: Commit, { closedThrough }: InvoicingState): Commit {
  return closedThrough ? { ...head, books: { ...head.books, closedThrough } } : head;
}

/** The journal's last commit. */
export async function readHead(services: Services, customerId: string): Promise<Commit> {
  const head = await headIfOpen(services.table, customerId);
  if (head) return head;
  await openJournal(services, customerId);
  return readHead(services, customerId);
}

export async function readStanding(
  services: Services,
  customerId: string,
  number: number,
  known?: Commit,
): Promise<Standing> {
  const head = known ?? (await readHead(services, customerId));
  const filed = await recordAt<Standing>(services.table, customerId, head, standingKey(number));
  if (!filed) throw new Error(`The journal of ${customerId} has no invoice ${number}.`);
  return filed.data;
}

/** A rule has read a record from a later commit than the head that it began with. */
class Overtaken extends Error {}

/**
 * Runs a rule on the journal's head and commits what it posts. After a race the rule runs again, and may then find its
 * own earlier commit, whose answer was lost. So a rule must post nothing where its work is done.
 */
export function append<Result>(
  services: Services,
  customerId: string,
  rule: (draft: Draft) => Promise<Result> | Result,
  { isDryRun = false } = {},
): Promise<Result> {
  const { table, book, now } = services;
  async function attempt(): Promise<Result | typeof RACED> {
    const head = await readHead(services, customerId);
    const { draft, finish } = beginDraft({ customerId, currency: book.currency, now: now() }, head, async (key) => {
      const filed = await recordAt(table, customerId, head, key);
      if (filed && filed.commit > head.number) throw new Overtaken();
      return filed?.data;
    });
    await renewGrants(draft);
    const result = await rule(draft);
    await expireGrants(draft, draft.books.closedThrough);
    await spendNewPrepaidCredit(table, draft);
    const commit = finish();
    return !commit || isDryRun || (await store(table, customerId, head, commit)) ? result : RACED;
  }
  const orRaced = (error: unknown): typeof RACED | Promise<never> =>
    error instanceof Overtaken ? RACED : Promise.reject(error);
  return untilWritten<Result>(table, `The journal of ${customerId}`, () => attempt().catch(orRaced));
}

/** A prepaid customer's new prepaid credit first pays what the customer owes, whichever rule made that credit. */
async function spendNewPrepaidCredit(table: Table, draft: Draft): Promise<void> {
  const { books, head, customerId } = draft;
  if (books.unpaid.length === 0 || creditOf(books).prepaid <= creditOf(head.books).prepaid) return;
  if ((await readCustomer(table, customerId)).payment === 'prepaid') await payDueFromCredit(draft);
}

async function store(table: Table, customerId: string, head: Commit, commit: Commit): Promise<boolean> {
  await fileRecords(table, customerId, head);
  const isSooner = nextTaskAt(commit.books) < nextTaskAt(head.books);
  if (commit.notices.length > 0 || isSooner) await awaitCommit(table, customerId, commit.number);
  if (head.books.grants.length === 0 && commit.books.grants.length > 0) await registerCredited(table, customerId);
  return storeCommit(table, customerId, commit);
}

/** Stores a commit that changes nothing. It takes the number that a writer had announced and may never use. */
export async function skipCommit(table: Table, customerId: string, head: Commit): Promise<void> {
  await store(table, customerId, head, { ...NO_COMMIT, number: head.number + 1, books: head.books });
}

/* How far webhooks and Stripe have followed a customer's journal. */
import { SECOND_MS } from '../../core/time.ts';
import { amendDocument, readDocument } from '../../platform/table/documents.ts';
import { dueIndex } from '../../platform/table/indexes.ts';
import type { Table } from '../../platform/table/table.ts';
import type { Books } from './books.ts';
import { journalKey } from './store.ts';

export interface Followed {
  /** The last commit whose notices have been sent. */
  through: number;
  /** A writer sets this before it stores a commit that has notices or brings a task forward, so that reconciliation comes even if the writer dies. */
  awaited: number;
  /** The numbers of the unpaid invoices that have been announced as overdue. */
  overdue: number[];
  /** The earliest due date among the other unpaid invoices. */
  nextDueAt: number | null;
  /** As `nextTaskAt` gave it for the last commit that was followed. Null where there is none. */
  taskAt?: number | null;
}

/** When reconciliation next has to make a repeating grant, charge running jobs for a cut-off, void a top-up or settle commitments. */
export function nextTaskAt(books: Books): number {
  const { repeats, cutOffs, cutOffsDone, topUps, commitmentsSettledAt, invoiceCount } = books;
  if ((commitmentsSettledAt ?? invoiceCount) < invoiceCount) return 0;
  const days = [...repeats.map(({ nextOn }) => nextOn), ...cutOffs.filter((day) => !cutOffsDone.includes(day))];
  return Math.min(...days.map((day) => Date.parse(day)), ...topUps.map(({ lapsesAt }) => lapsesAt));
}

const NOT_FOLLOWED: Followed = { through: 0, awaited: 0, overdue: [], nextDueAt: null };

export async function readFollowed(table: Table, customerId: string): Promise<Followed> {
  return (await readDocument<Followed>(table, journalKey(customerId, 'followed')))?.data ?? NOT_FOLLOWED;
}

/** Reconciliation is due while a notice is waiting, and otherwise at the next task or when the next invoice becomes overdue. */
export async function amendFollowed(
  table: Table,
  customerId: string,
  change: (followed: Followed) => Followed | undefined,
): Promise<void> {
  const indexOf = ({ through, awaited, nextDueAt, taskAt }: Followed): Record<string, string> => {
    if (through < awaited) return dueIndex(customerId, 0);
    const dueAt = Math.min((nextDueAt ?? Infinity) + SECOND_MS, taskAt ?? Infinity);
    return dueAt === Infinity ? {} : dueIndex(customerId, dueAt);
  };
  await amendDocument<Followed>(
    table,
    journalKey(customerId, 'followed'),
    (stored = NOT_FOLLOWED) => change(stored),
    indexOf,
  );
}

export function awaitCommit(table: Table, customerId: string, number: number): Promise<void> {
  return amendFollowed(table, customerId, (followed) =>
    followed.awaited < number ? { ...followed, awaited: number } : undefined,
  );
}

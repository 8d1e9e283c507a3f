import { type Cents, type Currency, formatCents, toCents } from '../core/money/money.ts';
import { wholeSeconds } from '../core/time.ts';
import { enrolProject, type InvoicingState, readInvoicingState } from '../ledger/invoicing-state.ts';
import type { Table } from '../platform/table/table.ts';
import { enter, type Grant, type Granted, grantedSoFar, reserve } from './journal.ts';
import type { Credit } from './schemas.ts';

const CONTENT = ['project_id', 'amount', 'kind', 'note', 'job_id'] as const;

/** Both figures are running totals in items that are written once for each change, so nothing can count twice. */
export function balanceOf(granted: Granted, { latest }: InvoicingState, currency: Currency): Cents {
  return toCents(granted.total, currency) - toCents(latest?.creditUsed ?? '0', currency);
}

/** Below zero where credit was taken back after it had been used. */
export async function creditBalance(table: Table, projectId: string, currency: Currency): Promise<Cents> {
  // The state is read first, so that the grants include all the credit that its invoices used.
  const state = await readInvoicingState(table, projectId);
  return balanceOf(await grantedSoFar(table, projectId), state, currency);
}

/** Grants a credit once for its id. Gives the grant that has the id, and the fields in which `grant` differs from it. */
export async function grantCredit(table: Table, grant: Grant): Promise<{ stored: Grant; differences: string[] }> {
  const reservation = await reserve(table, grant);
  const stored = reservation.grant;
  // Even on a conflict: the first request may have crashed after reserving the id.
  await enrolProject(table, stored.projectId, stored.createdAt);
  await enter(table, reservation);
  const [had, asked] = [creditObject(stored), creditObject(grant)];
  return { stored, differences: CONTENT.filter((field) => had[field] !== asked[field]) };
}

/** No id that an operator chooses has a `!`. So a credit has one reversal, however often that is asked for. */
export function reversalOf(grant: Grant, note: string | undefined, now: number): Grant {
  return {
    ...grant,
    id: `${grant.id}!reversal`,
    amount: formatCents(-toCents(grant.amount, grant.currency), grant.currency),
    note: note ?? `Reverses ${grant.id}`,
    reverses: grant.id,
    createdAt: now,
  };
}

export function creditObject(grant: Grant): Credit {
  const { id, kind, amount, currency, note, reverses } = grant;
  const renamed = { project_id: grant.projectId, job_id: grant.jobId, created_at: wholeSeconds(grant.createdAt) };
  return { object: 'billing.credit', id, kind, amount, currency, note, reverses, ...renamed };
}

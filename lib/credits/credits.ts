import { type Cents, type Currency, formatCents, toCents } from '../core/money/money.ts';
import { wholeSeconds } from '../core/time.ts';
import { enrolProject, type InvoicingState, readInvoicingState } from '../ledger/invoicing-state.ts';
import type { Table } from '../platform/table/table.ts';
import { enter, type Grant, type Granted, grantedSoFar, reserve } from './journal.ts';
import type { Credit } from './schemas.ts';

const CONTENT = { projectId: 'project_id', amount: 'amount', kind: 'kind', note: 'note', jobId: 'job_id' } as const;

/** Both figures are running totals in items that are written once for each change, so nothing can count twice. */
export function balanceOf(granted: Granted, { latest }: InvoicingState, currency: Currency): Cents {
  return toCents(granted.total, currency) - toCents(latest?.creditUsed ?? '0', currency);
}

/** Below zero where credit was taken back after it had been used. */
export async function creditBalance(table: Table, projectId: string, currency: Currency): Promise<Cents> {
  // In this order, no invoice is seen without the credit that it used.
  const state = await readInvoicingState(table, projectId);
  return balanceOf(await grantedSoFar(table, projectId), state, currency);
}

/** Grants a credit once for its id. Gives the grant that has the id, and the fields in which `grant` differs from it. */
export async function grantCredit(table: Table, grant: Grant): Promise<{ standing: Grant; differences: string[] }> {
  const reservation = await reserve(table, grant);
  const standing = reservation.grant;
  // Also where they differ: whoever is told that the id is taken must find its credit.
  await enrolProject(table, standing.projectId, standing.createdAt);
  await enter(table, reservation);
  const differences = Object.entries(CONTENT).flatMap(([field, name]) =>
    Reflect.get(standing, field) === Reflect.get(grant, field) ? [] : [name],
  );
  return { standing, differences };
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

export function creditObject({
  id,
  projectId,
  kind,
  amount,
  currency,
  note,
  jobId,
  reverses,
  createdAt,
}: Grant): Credit {
  return {
    object: 'billing.credit',
    id,
    project_id: projectId,
    kind,
    amount,
    currency,
    note,
    job_id: jobId,
    reverses,
    created_at: wholeSeconds(createdAt),
  };
}

import { boundsOf, type Month } from '../../core/months.ts';
import type { Charge } from '../../core/settlement/charge.ts';
import { SECOND_MS } from '../../core/time.ts';
import { readCustomer } from '../../customers/customers.ts';
import type { Scope } from '../../customers/scope.ts';
import type { Services } from '../../platform/services.ts';
import { padded } from '../../platform/table/sort-keys.ts';
import { firstItems, type Table } from '../../platform/table/table.ts';
import { streamToTheirEnd } from '../../platform/to-their-end.ts';
import { payerIds } from '../ledger/registers.ts';
import { accrualsOf, candidatesFrom, jobIdsAt, paidForWork } from './accruals.ts';
import { CUSTOMERS_AT_ONCE, hasClosedFor } from './closed.ts';
import type { Accrual } from './schemas.ts';
import { readStatement, statementRows } from './stored.ts';

/** False where all a customer's jobs are known to be later, which spares reading its whole ledger. */
async function hadJobs(table: Table, customerId: string, month: Month): Promise<boolean> {
  const [only, ...others] = (await readCustomer(table, customerId)).everProjectIds;
  if (only === undefined || others.length > 0) return true;
  const between: [string, string] = ['0', padded(boundsOf(month)[1] * SECOND_MS, 13)];
  return (await firstItems(table, { index: 'project', partition: only, between }, 1)).length > 0;
}

/** A month's accruals by customer and then job, from just after `after`. A closed month's are its statement's. */
export async function* accrualList(
  services: Services,
  month: Month,
  { customerIds, projectId }: Scope,
  after = { customerId: '!', jobId: '' },
): AsyncGenerator<Accrual> {
  const { table, book } = services;
  const chargedByThen = (_: string, charges: Charge[]) =>
    paidForWork(
      charges.filter(({ created_at }) => created_at < boundsOf(month)[1]),
      book.currency,
    );

  async function open(customerId: string): Promise<AsyncIterable<Accrual>> {
    const from = customerId === after.customerId ? `${after.jobId}!` : '!';
    if (await hasClosedFor(services, customerId, month)) {
      const pages = statementRows(table, await readStatement(table, customerId, month), 'accruals', from, 100);
      return (async function* () {
        for await (const page of pages) yield* page.map(([, accrual]) => accrual);
      })();
    }
    const candidates = (await hadJobs(table, customerId, month)) ? await candidatesFrom(table, customerId, month) : [];
    const jobIds = jobIdsAt(candidates, month).filter((id) => id >= from);
    return accrualsOf(services, { customerId, month, jobIds }, chargedByThen);
  }
  const ids = customerIds?.filter((id) => id >= after.customerId).sort() ?? payerIds(table, after.customerId);
  for await (const accruals of streamToTheirEnd(ids, open, { concurrency: CUSTOMERS_AT_ONCE }))
    for await (const accrual of accruals) if ((projectId ?? accrual.project_id) === accrual.project_id) yield accrual;
}

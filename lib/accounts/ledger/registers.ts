/* Lists of customers, so that a read about all of them opens only those that it concerns. */
import { documentItem } from '../../platform/table/documents.ts';
import { mergedItems } from '../../platform/table/merged-queries.ts';
import { allShards, LAST, shardOf } from '../../platform/table/sort-keys.ts';
import type { Table } from '../../platform/table/table.ts';
import type { Days } from './days.ts';

/** Named in format 1, when each customer was a project. */
const PAYERS = 'projects';
const ACTIVE = 'active';

export async function registerPayer(table: Table, customerId: string): Promise<void> {
  await table.put(documentItem({ pk: shardOf(PAYERS, customerId), sk: customerId }, null), 'absent');
}

export async function isPayer(table: Table, customerId: string): Promise<boolean> {
  return (await table.get({ pk: shardOf(PAYERS, customerId), sk: customerId })) !== undefined;
}

/** Every customer with a job or a credit, by id, from `from` on. The read is strongly consistent. */
export async function* payerIds(table: Table, from = '!'): AsyncGenerator<string> {
  const between: [string, string] = [from, LAST];
  const shards = allShards(PAYERS).map((partition) => ({ partition, between, pageSize: 200 }));
  for await (const [customerId] of mergedItems(table, shards)) yield customerId;
}

/** Keeps the years, the months and the days each in a range of their own. */
export function periodKey(period: string): string {
  return `${period.length}#${period}`;
}

async function register(table: Table, list: string, customerId: string): Promise<void> {
  await table.put(documentItem({ pk: shardOf(ACTIVE, customerId), sk: `${list}#${customerId}` }, null), 'absent');
}

async function registered(table: Table, firstList: string, lastList = firstList): Promise<string[]> {
  const between: [string, string] = [firstList, `${lastList}#${LAST}`];
  const ids = new Set<string>();
  const shards = allShards(ACTIVE).map((partition) => ({ partition, between }));
  for await (const [key] of mergedItems(table, shards)) ids.add(key.slice(key.lastIndexOf('#') + 1));
  return [...ids].sort();
}

/** Notes that a customer has a charge in a year, a month or a day. */
export function registerCharged(table: Table, customerId: string, period: string): Promise<void> {
  return register(table, periodKey(period), customerId);
}

/** Every customer with a charge on these days, and perhaps others that have one in the same month or year. */
export function chargedIds(table: Table, { from, to }: Days): Promise<string[]> {
  const length = [10, 7].find((each) => from.slice(0, each) === to.slice(0, each)) ?? 4;
  return registered(table, periodKey(from.slice(0, length)), periodKey(to.slice(0, length)));
}

/** Call it before anything that can give a customer a balance of credit. */
export function registerCredited(table: Table, customerId: string): Promise<void> {
  return register(table, 'credit', customerId);
}

export function creditedIds(table: Table): Promise<string[]> {
  return registered(table, 'credit');
}

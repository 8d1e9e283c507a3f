/* A credit's id is reserved across all customers, for one content, before the credit is posted. */
import { documentItem, readDocument } from '../../platform/table/documents.ts';
import type { Key, Table } from '../../platform/table/table.ts';
import { upgradeFormat1Credit } from '../../upgrade/credits.ts';
import type { Credit } from '../journal/entries.ts';

interface Reservation {
  grant: Credit;
}

const UPGRADES = { 1: ({ grant }: { grant: never }): Reservation => ({ grant: upgradeFormat1Credit(grant) }) };

function keyOf(id: string): Key {
  return { pk: `credit#${id}`, sk: 'credit' };
}

export async function reservedCredit(table: Table, id: string): Promise<Credit | undefined> {
  return (await readDocument(table, keyOf(id), UPGRADES))?.data.grant;
}

/** Returns the credit that has the id, which is an earlier one if the id was taken. */
export async function reserve(table: Table, credit: Credit): Promise<Credit> {
  if (await table.put(documentItem(keyOf(credit.id), { grant: credit }), 'absent')) return credit;
  return (await reservedCredit(table, credit.id)) ?? credit;
}

import type { Key } from '../platform/table/table.ts';

/** Format 1 kept a customer's deliveries beside its invoices. What is there holds until its first change, which moves it. */
export function inFormat1Partition({ sk }: Key, customerId: string): Key {
  return { pk: `books#${customerId}`, sk };
}

/* Work stays due until it is done. Without a record of what is already queued, every run would queue it again. */
import { HOUR_MS, MINUTE_MS } from '../core/time.ts';
import type { Services } from '../platform/services.ts';
import { documentItem, readDocument, writeDocument } from '../platform/table/documents.ts';
import type { Key } from '../platform/table/table.ts';
import type { Due } from './due-work.ts';

/** Null once `recheck` has had its try. */
type Lease = { since: number; forMs: number } | null;

/** Longer than a `recheck` invocation may run. It doubles each time that it runs out. */
const FIRST_LEASE_MS = 15 * MINUTE_MS;
const LONGEST_LEASE_MS = 4 * HOUR_MS;

function keyOf({ kind, id }: Due): Key {
  return { pk: `reconciliation#${kind}#${id}`, sk: 'lease' };
}

/** False while a message that was queued earlier may still be on its way. */
export async function takeLease({ table, now }: Services, due: Due): Promise<boolean> {
  const { data: held = null, version = 0 } = (await readDocument<Lease>(table, keyOf(due))) ?? {};
  if (held && Math.abs(now() - held.since) < held.forMs) return false;
  const lease = { since: now(), forMs: held ? Math.min(2 * held.forMs, LONGEST_LEASE_MS) : FIRST_LEASE_MS };
  // A write that loses may have lost to its own retry, so the work is queued either way.
  await writeDocument(table, documentItem(keyOf(due), lease), version);
  return true;
}

export async function releaseLease({ table }: Services, due: Due): Promise<void> {
  const stored = await readDocument<Lease>(table, keyOf(due));
  if (stored?.data) await writeDocument(table, documentItem(keyOf(due), null), stored.version);
}

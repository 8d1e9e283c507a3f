/*
 * When a pool has promised too much, every invocation that asks it finds that out. One of them should recall its jobs, and
 * not a thousand. So they take turns. A turn only saves work: two invocations that recall at once do no harm.
 */

import type { Services } from '../../platform/services.ts';
import { documentItem, readDocument, writeDocument } from '../../platform/table/documents.ts';
import { RACED, untilWritten } from '../../platform/table/races.ts';
import { LOOKS_BEFORE_TAKING_OVER } from './line.ts';
import { type PoolId, partitionOf } from './pools.ts';

interface Turn {
  holder: string | null;
}

/** The holder calls `showLife` before each reading of the pool. */
export interface OwnTurn {
  showLife(): Promise<void>;
  end(): Promise<void>;
}

/** One write may be the late arrival of a holder's last. A second shows that the holder was alive after we first looked. */
const SIGNS_OF_LIFE = 2;

/**
 * Gives undefined if a turn is no longer needed, or if another invocation holds it and is at work. That one has yet to read
 * the pool again, and if it fails it is tried again. A holder that shows no life for a few seconds loses its turn.
 */
export async function takeTurn(
  { table, random }: Services,
  id: PoolId,
  isNeeded: () => Promise<boolean>,
): Promise<OwnTurn | undefined> {
  const key = { pk: `${partitionOf(id)}#turn`, sk: 'recalls' };
  const self = random().toString(36);
  let watched = { holder: null as string | null, version: 0, looks: 0 };
  const taken = await untilWritten(table, `The turn to recall the jobs of ${id.id}`, async (looks) => {
    const { data, version } = (await readDocument<Turn>(table, key)) ?? { data: { holder: null }, version: 0 };
    const { holder } = data;
    if (holder === self) return version;
    if (holder !== watched.holder) watched = { holder, version, looks };
    if (holder !== null && version >= watched.version + SIGNS_OF_LIFE) return undefined;
    if (holder !== null && looks < watched.looks + LOOKS_BEFORE_TAKING_OVER) return RACED;
    if (looks > 0 && !(await isNeeded())) return undefined;
    return (await writeDocument(table, documentItem(key, { holder: self }), version)) ? version + 1 : RACED;
  });
  if (taken === undefined) return undefined;

  let version: number | undefined = taken;
  // A holder whose turn has been taken over goes on, since others may be relying on it.
  async function write(holder: string | null): Promise<void> {
    if (version === undefined) return;
    version = (await writeDocument(table, documentItem(key, { holder }), version)) ? version + 1 : undefined;
  }
  return { showLife: () => write(self), end: () => write(null) };
}

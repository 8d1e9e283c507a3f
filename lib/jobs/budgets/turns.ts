/*
 * Some chores go through all of a pool's jobs, and a thousand invocations can find at once that one is needed. One of them
 * should do it, so they take turns. A turn only saves work: two invocations that do a chore at once do no harm.
 */

import type { Services } from '../../platform/services.ts';
import { documentItem, readDocument, writeDocument } from '../../platform/table/documents.ts';
import { RACED, untilWritten } from '../../platform/table/races.ts';
import { LOOKS_BEFORE_TAKING_OVER } from './line.ts';
import { type PoolId, partitionOf } from './pools.ts';

interface Turn {
  holder: string | null;
  /** How many turns have come to their end. */
  ended: number;
}

/** What others have done since an invocation first looked. A write is the taking of a turn, a sign of life or an end. */
interface Since {
  writes: number;
  ends: number;
}

interface Chore {
  name: string;
  isLeftToOthers(since: Since): boolean | Promise<boolean>;
  /** A holder that does not call `showLife` for a few seconds loses its turn. It goes on, since others may be relying on it. */
  work(showLife: () => Promise<void>): Promise<unknown>;
}

/** After about ten seconds, an invocation does the chore without a turn. */
const MOST_LOOKS = 20;

/** Waits until the chore can be left to others, or else does it. */
export async function inTurn({ table, random }: Services, id: PoolId, chore: Chore): Promise<void> {
  const key = { pk: `${partitionOf(id)}#turn`, sk: chore.name };
  const self = random().toString(36);
  let first: { version: number; ended: number } | undefined;
  let lastChange = { version: 0, looks: 0 };
  let held: typeof first;

  async function write(holder: string | null): Promise<void> {
    if (!held) return;
    const { version, ended } = held;
    const item = documentItem(key, { holder, ended: ended + Number(holder === null) });
    held = (await writeDocument(table, item, version)) ? { version: version + 1, ended } : undefined;
  }

  const mustWork = await untilWritten(table, `The turn at ${chore.name} for ${id.id}`, async (looks) => {
    const { data, version } = (await readDocument<Turn>(table, key)) ?? { data: undefined, version: 0 };
    const { holder = null, ended = 0 } = data ?? {};
    first ??= { version, ended };
    if (version !== lastChange.version) lastChange = { version, looks };
    if (holder !== self) {
      if (await chore.isLeftToOthers({ writes: version - first.version, ends: ended - first.ended })) return false;
      if (looks >= MOST_LOOKS) return true;
      if (holder !== null && looks < lastChange.looks + LOOKS_BEFORE_TAKING_OVER) return RACED;
    }
    held = { version, ended };
    await write(self);
    return held ? true : RACED;
  });
  if (mustWork) await chore.work(() => write(self)).finally(() => write(null));
}

import type { Table } from './table.ts';

/** What an attempt returns when its conditional write found that another writer had come first. */
export const RACED = Symbol('raced');

const MOST_RACES = 30;

/**
 * The one retry loop for conditional writes. `attempt` reads, decides and writes, and runs again after each race that
 * it loses. It may then find its own earlier write, whose answer was lost. `subject` names what is being written.
 */
export async function untilWritten<Result>(
  table: Table,
  subject: string,
  attempt: (races: number) => Promise<Result | typeof RACED>,
): Promise<Result> {
  for (let races = 0; races < MOST_RACES; races++) {
    // Most races have one rival, which has finished by now. So the first retry does not wait.
    if (races > 1 && table.backOff) await table.backOff(races - 1);
    const result = await attempt(races);
    if (result !== RACED) return result;
  }
  throw new Error(`${subject} changed ${MOST_RACES} times while it was being written.`);
}

import type { Services } from '../platform/services.ts';
import { amendDocument, readDocument } from '../platform/table/documents.ts';
import type { Key, Table } from '../platform/table/table.ts';

export type Mover = Pick<Services, 'table' | 'now'>;

/** Whose a project is. It is one item, so no race can give a project two customers. */
export interface Assignment {
  /** Null once its customer has let it go. */
  customerId: string | null;
  /** Every customer that it has been assigned to. Their jobs and charges stay theirs. */
  everCustomerIds: string[];
  /** Each move, oldest first: its time, and the customer that the project left. Null is from before its first assignment. */
  moves?: { at: number; from: string | null }[];
}

function movedAt(at: number, before: Assignment | undefined): Pick<Assignment, 'moves'> {
  // Usage of a time when the project had been let go is the next customer's.
  const isUnowned = before?.customerId === null;
  return { moves: [...(before?.moves ?? []), ...(isUnowned ? [] : [{ at, from: before?.customerId ?? null }])] };
}

function keyOf(projectId: string): Key {
  return { pk: `project#${projectId}`, sk: 'assignment' };
}

export async function readAssignment(table: Table, projectId: string): Promise<Assignment | undefined> {
  return (await readDocument<Assignment>(table, keyOf(projectId)))?.data;
}

/** Assigns a project that is nobody's, or `from`'s. Gives the customer that it has afterwards. */
export async function assign(
  { table, now }: Mover,
  projectId: string,
  to: string,
  from?: string,
): Promise<string | null> {
  const assignment = await amendDocument<Assignment>(table, keyOf(projectId), (before) => {
    const holder = before?.customerId ?? from;
    if (before?.customerId === to || holder !== from) return undefined;
    return {
      customerId: to,
      everCustomerIds: [...new Set([...(before?.everCustomerIds ?? []), to])],
      ...movedAt(now(), before),
    };
  });
  return assignment?.customerId ?? null;
}

/** Takes a project from a customer, unless it has moved on already. */
export async function release({ table, now }: Mover, projectId: string, from: string): Promise<void> {
  await amendDocument<Assignment>(table, keyOf(projectId), (before) =>
    (before?.customerId ?? from) === from
      ? { customerId: null, everCustomerIds: before?.everCustomerIds ?? [from], ...movedAt(now(), before) }
      : undefined,
  );
}

/** Every customer that may have paid for a project's jobs. The project itself may have. */
export async function everCustomerIds(table: Table, projectId: string): Promise<string[]> {
  return [...new Set([projectId, ...((await readAssignment(table, projectId))?.everCustomerIds ?? [])])];
}

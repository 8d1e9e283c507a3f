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
  /** Each time that the project left a payer, oldest first. That payer may be the project itself. */
  moves?: { at: number; from: string }[];
}

function movedAt(at: number, before: Assignment | undefined, from: string | null): Pick<Assignment, 'moves'> {
  return { moves: [...(before?.moves ?? []), ...(from === null ? [] : [{ at, from }])] };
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
  { from, paysForItself = false }: { from?: string | undefined; paysForItself?: boolean } = {},
): Promise<string | null> {
  const assignment = await amendDocument<Assignment>(table, keyOf(projectId), (before) => {
    const holder = before?.customerId ?? from;
    if (before?.customerId === to || holder !== from) return undefined;
    return {
      customerId: to,
      everCustomerIds: [...new Set([...(before?.everCustomerIds ?? []), to])],
      ...movedAt(now(), before, before?.customerId ?? (paysForItself ? projectId : null)),
    };
  });
  return assignment?.customerId ?? null;
}

/** Takes a project from a customer, unless it has moved on already. */
export async function release({ table, now }: Mover, projectId: string, from: string): Promise<void> {
  await amendDocument<Assignment>(table, keyOf(projectId), (before) =>
    (before?.customerId ?? from) === from
      ? {
          customerId: null,
          everCustomerIds: before?.everCustomerIds ?? [from],
          ...movedAt(now(), before, before?.customerId === null ? null : from),
        }
      : undefined,
  );
}

/** Every customer that may have paid for a project's jobs. The project itself may have. */
export async function everCustomerIds(table: Table, projectId: string): Promise<string[]> {
  return [...new Set([projectId, ...((await readAssignment(table, projectId))?.everCustomerIds ?? [])])];
}

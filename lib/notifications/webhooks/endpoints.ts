import { amendDocument, readDocument } from '../../platform/table/documents.ts';
import type { Key, Table } from '../../platform/table/table.ts';

export const EVENT_TYPES = [
  'charge.created',
  'spend_limit.reached',
  'budget.threshold_reached',
  'balance.low',
  'invoice.closed',
  'invoice.status_changed',
  'invoice.payment_url_ready',
  'top_up.failed',
] as const;
export type EventType = (typeof EVENT_TYPES)[number];

export interface Endpoint {
  id: string;
  url: string;
  events: EventType[];
  /** Null for every project's events. */
  projectId: string | null;
  /**
   * Null for every customer's events. An endpoint for a project has the customer that the project had when it was added,
   * so that it hears nothing of the next one. Format 1 has none: each project was its own customer.
   */
  customerId?: string | null;
  secret: string;
  createdAt: number;
  /** Set while it hangs: when it may next be tried, by the wall clock. */
  restsUntil?: number | undefined;
}

/** They share an item, which is read for every charge. */
export const MOST_ENDPOINTS = 50;

const KEY: Key = { pk: 'webhooks', sk: 'endpoints' };

export function customerOf({ projectId, customerId = projectId }: Endpoint): string | null {
  return customerId;
}

/** Oldest first. */
export async function readEndpoints(table: Table): Promise<Endpoint[]> {
  return (await readDocument<Endpoint[]>(table, KEY))?.data ?? [];
}

/** False where there is no room. */
export async function addEndpoint(table: Table, endpoint: Endpoint): Promise<boolean> {
  const isIn = (endpoints: Endpoint[] = []): boolean => endpoints.some(({ id }) => id === endpoint.id);
  return isIn(
    await amendDocument<Endpoint[]>(table, KEY, (endpoints = []) =>
      isIn(endpoints) || endpoints.length >= MOST_ENDPOINTS ? undefined : [...endpoints, endpoint],
    ),
  );
}

/** Compare-and-set of `restsUntil`, from its value in `endpoint`. True if this call changed it. */
export async function changeRest(table: Table, endpoint: Endpoint, restsUntil: number | undefined): Promise<boolean> {
  const isAsRead = (each: Endpoint): boolean => each.id === endpoint.id && each.restsUntil === endpoint.restsUntil;
  let isChanged = false;
  await amendDocument<Endpoint[]>(table, KEY, (endpoints = []) => {
    isChanged = endpoints.some(isAsRead);
    return isChanged ? endpoints.map((each) => (isAsRead(each) ? { ...each, restsUntil } : each)) : undefined;
  });
  return isChanged;
}

export async function removeEndpoint(table: Table, id: string): Promise<void> {
  await amendDocument<Endpoint[]>(table, KEY, (endpoints) => endpoints?.filter((endpoint) => endpoint.id !== id));
}

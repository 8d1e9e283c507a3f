import pMap from 'p-map';
import type { Receipt } from '../core/events/receipt.ts';
import { packMessages } from '../input/packing.ts';
import type { Api } from './api-client.ts';

const REQUESTS_AT_ONCE = 4;

/** An event that is right in itself, but conflicts with one that billing has. */
export interface BillingRefusal {
  job_id: string | undefined;
  reason: string;
}

/** Sends events, each given as JSON text, over HTTP. */
export async function postEvents(
  api: Api,
  texts: readonly string[],
  onSent: (events: number) => void,
): Promise<BillingRefusal[]> {
  const refusals = await pMap(
    packMessages(texts),
    async ({ body, events }) => {
      const sent: { job_id: string }[] = JSON.parse(body);
      const { refused } = await api.post<Receipt>('/billing/events', sent);
      onSent(events);
      return refused.map(({ index, reason }) => ({ job_id: sent[index]?.job_id, reason }));
    },
    { concurrency: REQUESTS_AT_ONCE },
  );
  return refusals.flat();
}

import type { Command } from '../core/events/command.ts';
import { receiptSchema } from '../core/events/receipt.ts';
import { SECOND_MS } from '../core/time.ts';
import { NotAllowedError, type Transport } from './transport.ts';
import type { Warn } from './warnings.ts';

const POLL_MS = 15 * SECOND_MS;

/** `POST /v1/billing/events`. Warns of the events that are refused, and keeps each job's pending command. */
export function apiTransport(apiUrl: string, key: string, warn: Warn): Transport {
  const url = `${apiUrl.replace(/(\/v1)?\/*$/, '')}/v1/billing/events`;
  const pending = new Map<string, Command>();
  /** Since when someone has been reading each job's command, with no event sent and no question asked. */
  const watchedSince = new Map<string, number>();
  let receipts = 0;

  async function post(query: string, body: string, signal: AbortSignal) {
    const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' };
    const response = await fetch(url + query, { method: 'POST', headers, body, signal, redirect: 'manual' });
    const answer = Object(await response.json().catch(() => undefined));
    if (!response.ok) {
      const message = `HTTP ${response.status}: ${answer.error?.message ?? response.statusText}`;
      throw answer.error?.code === 'event_not_allowed' ? new NotAllowedError(message) : new Error(message);
    }
    const { data: receipt } = receiptSchema.safeParse(answer);
    if (!receipt) throw new Error("the answer is not a receipt of rft-billing's");
    return receipt;
  }

  function keep(jobIds: readonly string[], commands: readonly Command[]): void {
    // A job that has ended stays ended, though only the receipts of new work say so.
    for (const jobId of jobIds) if (!pending.get(jobId)?.has_ended) pending.delete(jobId);
    for (const command of commands) if (!pending.get(command.job_id)?.has_ended) pending.set(command.job_id, command);
  }

  /** One that fails loses nothing, and the next event warns of the outage. */
  async function poll(jobId: string, timeoutMs = POLL_MS): Promise<void> {
    const before = receipts;
    const receipt = await post(`?job_id=${jobId}`, '[]', AbortSignal.timeout(timeoutMs)).catch(() => undefined);
    // A receipt that came meanwhile may be the newer.
    if (receipt && receipts === before) keep([jobId], receipt.commands);
  }

  return {
    url,
    async send(body, signal) {
      const { refused, commands } = await post('', body, signal);
      const events: { job_id: string }[] = JSON.parse(body);
      const jobIds = events.map((event) => event?.job_id);
      receipts++;
      keep(jobIds, commands);
      for (const jobId of jobIds) watchedSince.delete(jobId);
      for (const { index, reason } of refused) {
        warn(`Billing refused an event: ${reason} The event: ${JSON.stringify(events[index])?.slice(0, 500)}`);
      }
    },
    commands: {
      /** A loop that reads once a step has each step's receipt. So only a reader that keeps looking causes a poll. */
      pendingFor(jobId, nowMs) {
        const isDue = nowMs - (watchedSince.get(jobId) ?? nowMs) >= POLL_MS;
        if (isDue || !watchedSince.has(jobId)) watchedSince.set(jobId, nowMs);
        if (isDue) void poll(jobId);
        return pending.get(jobId) ?? null;
      },
      poll,
    },
  };
}

import type { Command } from '../core/events/command.ts';

/** The key may not send one of the events, so none was stored. */
export class NotAllowedError extends Error {}

/** The way to billing: its API, or its events queue. */
export interface Transport {
  url: string;
  /** Resolves once billing has the events in `body`, which is a JSON array. */
  send(body: string, signal: AbortSignal): Promise<void>;
  /** Only the API answers with commands. */
  commands?: PendingCommands;
}

export interface PendingCommands {
  /** `nowMs` is on the monotonic clock. */
  pendingFor(jobId: string, nowMs: number): Command | null;
  /** Asks for the job's command now. It never rejects. */
  poll(jobId: string, timeoutMs: number): Promise<void>;
}

import type { PriceBook } from '../core/pricing/price-book.ts';
import type { Metrics } from './metrics.ts';
import type { Settings } from './settings.ts';
import type { Table } from './table/table.ts';
import type { QueueName } from './topology.ts';

export interface Queues {
  /** Sends `message` as JSON. */
  send(queue: QueueName, message: unknown): Promise<void>;
  /** Has a message that was received come back after this long. */
  retryAfter(queue: QueueName, receiptHandle: string, seconds: number): Promise<void>;
}

export type Log = Record<'info' | 'warn' | 'error', (message: string, fields: Record<string, unknown>) => void>;

/** All that a handler needs from outside: AWS in a deployment, embedded engines in `serve`, a schedule in the simulation. */
export interface Services {
  table: Table;
  queues: Queues;
  book: PriceBook;
  settings: Settings;
  log: Log;
  metrics: Metrics;
  /** Milliseconds since 1970. */
  now(): number;
  /** From 0 up to 1. */
  random(): number;
}

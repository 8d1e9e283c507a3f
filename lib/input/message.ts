import type { JobEvent } from '../core/events/schema.ts';
import { readEvent } from './event.ts';

export const MAX_EVENTS_PER_MESSAGE = 100;
/** SQS's own limit, on a message and on a batch of them. */
export const MAX_MESSAGE_BYTES = 1024 * 1024;
const MOST_ENVELOPES = 4;

/** Something that was not taken in, as text that can be mended and sent again. */
export interface Refusal {
  text: string;
  reason: string;
  /** The parsed event, where there was one. */
  source?: unknown;
  /** Its place in the message, unless the whole message is refused. */
  index?: number;
}

export interface MessageReading {
  events: { event: JobEvent; source: unknown; index: number }[];
  refusals: Refusal[];
}

/** Reads a queue message: one event or a list, bare or in envelopes. A bad event holds back no other. */
export function readMessage(body: string): MessageReading {
  const reading: MessageReading = { events: [], refusals: [] };
  const refuseAll = (reason: string): MessageReading => ({ events: [], refusals: [{ text: body, reason }] });
  let values: unknown[];
  try {
    values = valuesIn(body);
  } catch (error) {
    return refuseAll(`The message is not JSON: ${(error as Error).message}.`);
  }
  if (values.length > MAX_EVENTS_PER_MESSAGE) {
    return refuseAll(`The message holds ${values.length} events, and the limit is ${MAX_EVENTS_PER_MESSAGE}.`);
  }
  for (const [index, source] of values.entries()) {
    const { event, reason } = readEvent(source, body.length);
    if (event) reading.events.push({ event, source, index });
    else reading.refusals.push({ text: textOf(source) ?? body, reason, source, index });
  }
  return reading;
}

/** What a message's text holds in place of events, unchecked. Throws where it is not JSON. */
export function valuesIn(text: string): unknown[] {
  const content = unwrap(JSON.parse(text.trim()));
  return Array.isArray(content) ? content : [content];
}

/** Undefined for a value that is nested too deeply to be written out again. */
function textOf(value: unknown): string | undefined {
  try {
    return JSON.stringify(value);
  } catch {
    return undefined;
  }
}

/** Takes off EventBridge, SNS and CloudEvents envelopes, which may be inside one another. */
function unwrap(outermost: unknown): unknown {
  let value = outermost;
  for (let depth = 0; depth < MOST_ENVELOPES; depth++) {
    if (typeof value !== 'object' || value === null || 'job_id' in value) break;
    const { detail, Message, data, data_base64 } = value as Record<string, unknown>;
    const inner =
      detail ??
      Message ??
      data ??
      (typeof data_base64 === 'string' ? Buffer.from(data_base64, 'base64').toString() : undefined);
    if (inner === undefined) break;
    value = typeof inner === 'string' ? JSON.parse(inner.trim()) : inner;
  }
  return value;
}

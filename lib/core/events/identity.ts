import type { JobEvent } from './schema.ts';
import { CACHE_COUNTS } from './work-fields.ts';

/** What makes an event the same event within its job, in words that can stand in a message. */
export function keyOf(event: JobEvent): string {
  switch (event.type) {
    case 'job.created':
      return event.type;
    case 'phase.started':
      return `phase ${event.phase} at ${new Date(event.time).toISOString()}`;
    case 'attempt.started':
      return startKey(event.attempt);
    case 'attempt.failed':
      return `the failure of attempt ${event.attempt}`;
    case 'step.completed':
      return stepKey(event.attempt, event.step);
    case 'validation.completed':
      return `the validation at ${stepKey(event.attempt, event.step)}`;
    case 'checkpoint.saved':
      return `the checkpoint at ${stepKey(event.attempt, event.step)}`;
    case 'job.paused':
    case 'job.resumed':
      return `${event.type} at ${new Date(event.time).toISOString()}`;
    case 'job.succeeded':
    case 'job.failed':
    case 'job.cancelled':
      return "the job's end";
  }
}

export function stepKey(attempt: number, step: number): string {
  return `step ${step} of attempt ${attempt}`;
}

export function startKey(attempt: number): string {
  return `the start of attempt ${attempt}`;
}

export function revisionOf(event: JobEvent): number {
  return event.revision ?? 0;
}

const NOT_CONTENT = new Set(['time', 'metadata', 'revision', 'job_id']);

/** The fields in which two events with one key differ. None: one is a repeat of the other. */
export function differingFields(a: JobEvent, b: JobEvent): string[] {
  const fields = [...new Set([...Object.keys(a), ...Object.keys(b)])].filter((field) => !NOT_CONTENT.has(field));
  return fields.filter((field) => canonical(Reflect.get(a, field), field) !== canonical(Reflect.get(b, field), field));
}

const DEFAULTS = new Map<string, unknown>([
  ...CACHE_COUNTS.map((count) => [count, 0] as const),
  ['caused_by', 'platform'],
]);

/** One text for all the ways to write a value: keys, graders and meters in any order, and nothing for what is empty. */
function canonical(value: unknown, field: string): string {
  if (value == null || DEFAULTS.get(field) === value) return '';
  if (typeof value !== 'object') return JSON.stringify(value);
  if (Array.isArray(value)) {
    const items = value.map((item) => canonical(item, ''));
    return items.length === 0 ? '' : `[${field === 'graders' || field === 'usage' ? items.sort() : items}]`;
  }
  const entries = Object.entries(value).map(([key, inner]) => [JSON.stringify(key), canonical(inner, key)]);
  const written = entries.filter(([, text]) => text).map((entry) => entry.join(':'));
  return written.length === 0 ? '' : `{${written.sort()}}`;
}

/** Why `second` cannot stand beside `first`, which has its key and revision. Undefined for a repeat. */
export function conflictBetween(first: JobEvent, second: JobEvent): string | undefined {
  const fields = differingFields(first, second);
  if (fields.length === 0) return undefined;
  const difference = fields.includes('type') ? `as ${first.type}` : `with another ${fields.join(' and ')}`;
  const cure = `To correct it, send it with "revision": ${revisionOf(first) + 1}.`;
  return `Conflict: ${keyOf(first)} was already reported ${difference}, and that report stands. ${cure}`;
}

import type { GraderReport } from '../events/fields.ts';
import { type MeterKey, MILLISECONDS, meterKey, meterOf } from './meters.ts';

export { type MeterKey, MILLISECONDS };

/** How much of each meter was used. It has no entry of zero. */
export type Usage = ReadonlyMap<MeterKey, bigint>;
export const NO_USAGE: Usage = new Map();

/** What a step, a validation or a step that was cut short reports. */
export interface Work {
  duration_ms: number;
  graders?: readonly GraderReport[] | undefined;
}

function add(usage: Map<MeterKey, bigint>, key: MeterKey, quantity: bigint | number): void {
  if (!quantity) return;
  const total = (usage.get(key) ?? 0n) + BigInt(quantity);
  if (total) usage.set(key, total);
  else usage.delete(key);
}

/** The one place where reports become quantities. */
export function sumWork(reports: Iterable<Work>): Usage {
  const usage = new Map<MeterKey, bigint>();
  for (const { duration_ms, graders = [] } of reports) {
    add(usage, MILLISECONDS, duration_ms);
    for (const { model, prompt_tokens, cached_tokens = 0, completion_tokens } of graders) {
      add(usage, meterKey('p', model), prompt_tokens - cached_tokens);
      add(usage, meterKey('c', model), cached_tokens);
      add(usage, meterKey('o', model), completion_tokens);
    }
  }
  return usage;
}

export function usageOf(work: Work): Usage {
  return sumWork([work]);
}

export function sumUsage(parts: Iterable<Usage>): Usage {
  const sum = new Map<MeterKey, bigint>();
  for (const part of parts) for (const [key, quantity] of part) add(sum, key, quantity);
  return sum;
}

export function mapUsage(usage: Usage, change: (quantity: bigint, key: MeterKey) => bigint): Usage {
  const changed = new Map<MeterKey, bigint>();
  for (const [key, quantity] of usage) add(changed, key, change(quantity, key));
  return changed;
}

/** What `a` has beyond `b`, meter by meter. Never below zero. */
export function lessUsage(a: Usage, b: Usage): Usage {
  return mapUsage(a, (quantity, key) => (quantity > (b.get(key) ?? 0n) ? quantity - (b.get(key) ?? 0n) : 0n));
}

export function durationMsOf(usage: Usage): number {
  return Number(usage.get(MILLISECONDS) ?? 0n);
}

/** Under the name of the field that reports it, for a message about that field. */
export function describeMeter(key: MeterKey): string {
  const { part, name } = meterOf(key);
  return part === 'time' ? 'duration_ms' : `${part}_tokens of grader ${name}`;
}

/** Usage as JSON can hold it. */
export type PackedUsage = Record<MeterKey, string>;

export function packUsage(usage: Usage): PackedUsage {
  return Object.fromEntries([...usage].map(([key, quantity]) => [key, String(quantity)]));
}

export function unpackUsage(packed: PackedUsage): Usage {
  return new Map(Object.entries(packed).map(([key, quantity]) => [key, BigInt(quantity)]));
}

import * as z from 'zod';
import { MAX_GRADERS, usageSchema } from '../core/events/work-fields.ts';
import type { Fields } from './channel.ts';
import { checkedEntry, type GraderCall, type GraderEntry, withoutNulls } from './grader-call.ts';
import { accepted } from './refusal.ts';

const metersSchema = z.object({ usage: usageSchema });

type MeterEntry = NonNullable<Fields<'step.completed'>['usage']>[number];

/** The fields of an event that say what a piece of work used. */
export interface Counted {
  graders: GraderEntry[];
  usage?: MeterEntry[] | undefined;
}

/** Adds up graders' tokens and meters' quantities. What is priced apart is kept apart. */
export class Tally {
  readonly #graders = new Map<string, GraderEntry>();
  /** The latest chunk of each streamed call. Its counts are running totals, so it replaces those before it. */
  readonly #streams = new Map<string, GraderEntry>();
  /** The entries that would be left if names were dropped. */
  readonly #kinds = new Set<string>();
  readonly #meters = new Map<string, MeterEntry>();

  addCall({ entry, stream, isWhole }: GraderCall): void {
    if (stream && !isWhole) {
      this.#admit(kindOf(entry), 'addUsage');
      this.#streams.set(stream, entry);
      return;
    }
    this.#addGrader(entry, 'addUsage');
    if (stream) this.#streams.delete(stream);
  }

  add({ graders, usage = [] }: Counted, call: string): void {
    for (const entry of graders) checkedEntry(entry, call);
    for (const entry of graders) this.#addGrader(withoutNulls(entry), call);
    for (const entry of usage) this.addMeter(entry, call);
  }

  addMeter(entry: MeterEntry, call: string): void {
    const key = `${entry.meter}\n${formOf(entry.dimensions)}`;
    accepted(metersSchema, { usage: [entry] }, call);
    const total = { ...withoutNulls(entry), quantity: entry.quantity + (this.#meters.get(key)?.quantity ?? 0) };
    accepted(metersSchema, { usage: [...new Map(this.#meters).set(key, total).values()] }, call);
    this.#meters.set(key, total);
  }

  takeGraders(): GraderEntry[] {
    const named =
      this.#streams.size > 0
        ? merged([...this.#graders.values(), ...this.#streams.values()])
        : [...this.#graders.values()];
    for (const collection of [this.#graders, this.#streams, this.#kinds]) collection.clear();
    // Names only explain a bill. Where there are too many for one report, they go and the tokens stay.
    return named.length > MAX_GRADERS ? merged(named.map((entry) => ({ ...entry, name: undefined }))) : named;
  }

  take(): Counted {
    return { graders: this.takeGraders(), usage: this.#meters.size > 0 ? [...this.#meters.values()] : undefined };
  }

  #addGrader(entry: GraderEntry, call: string): void {
    const kind = kindOf(entry);
    const key = `${entry.name}\n${kind}`;
    const known = this.#graders.get(key);
    const total = known ? sum(known, entry) : entry;
    if (known) checkedEntry(total, call);
    this.#admit(kind, call);
    this.#graders.set(key, total);
  }

  #admit(kind: string, call: string): void {
    if (this.#kinds.size === MAX_GRADERS && !this.#kinds.has(kind)) {
      throw new TypeError(`${call}: one report holds at most ${MAX_GRADERS} graders that are priced apart.`);
    }
    this.#kinds.add(kind);
  }
}

function merged(entries: readonly GraderEntry[]): GraderEntry[] {
  return sumsBy(entries, (entry) => `${entry.name}\n${kindOf(entry)}`);
}

function kindOf({ model, dimensions, usage }: GraderEntry): string {
  return `${model}\n${formOf(dimensions)}\n${formOf(usage)}`;
}

/** Only objects with the same fields and labels are added: billing reads each form in its own way. */
function formOf(counts: unknown): string {
  if (!counts) return '';
  const isLabel = (value: unknown): boolean => typeof value === 'string' || typeof value === 'boolean';
  const fields = Object.entries(counts).map(([field, value]) => (isLabel(value) ? `${field}\t${value}` : field));
  return fields.sort().join('\t\t');
}

function sumsBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): Item[] {
  const sums = new Map<string, Item>();
  for (const item of items) {
    const key = keyOf(item);
    sums.set(key, sum(sums.get(key) as Item, item));
  }
  return [...sums.values()];
}

/** Field by field. In lists, such as Gemini's counts by modality, items of one form are added. */
function sum<Value>(a: Value, b: Value): Value {
  if (typeof a === 'number' && typeof b === 'number') return (a + b) as Value;
  if (Array.isArray(a) && Array.isArray(b)) return sumsBy([...a, ...b], formOf) as Value;
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return b;
  const total = { ...a };
  for (const field in b) total[field] = sum(a[field], b[field]);
  return total;
}

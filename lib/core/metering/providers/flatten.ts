import type { Dimensions } from '../dimensions.ts';
import { COUNTS, type CountName, DIMENSION_FIELDS, ITEM_LABELS, NO_PRICE_OF_ITS_OWN, PLAIN } from './fields.ts';

export const MAX_TOKENS = 10 ** 9;
const DEEPEST = 4;

/** Why a usage object cannot be billed. `path` leads to the field, as the sender spelt it. */
export class UsageRefusal extends Error {
  readonly path: PropertyKey[];

  constructor(path: PropertyKey[], message: string) {
    super(message);
    this.path = path;
  }
}

export interface Count {
  tokens: number;
  /** Its name in `COUNTS`. */
  field: string;
  path: PropertyKey[];
}

export interface FlatUsage {
  counts: Partial<Record<CountName, Count>>;
  dimensions: Dimensions;
}

const COUNT_OF_FIELD = new Map(
  Object.entries(COUNTS).flatMap(([name, fields]) => fields.map((field) => [field as string, name as CountName])),
);

const NOT_UNDERSTOOD =
  "is not understood, and may have a price of its own. Send the entry's own counts instead, and report this as a meter if it is sold";

/** Sorts every field of a usage object by what it means. One that is unknown must be null, zero or empty. */
export function flatten(usage: object): FlatUsage {
  const byField = new Map<string, Count>();
  const dimensions: Record<string, string> = {};

  function visit(value: unknown, field: string, path: PropertyKey[]): void {
    if (value === null || value === undefined) return;
    const dimension = DIMENSION_FIELDS.get(field);
    if (COUNT_OF_FIELD.has(field)) {
      // The lists of several objects may have been joined, so one label can come again.
      const before = path.some((key) => typeof key === 'number') ? (byField.get(field)?.tokens ?? 0) : 0;
      const count = { tokens: before + tokensIn(value, path), field, path };
      byField.set(field, before > 0 ? count : agreed(byField.get(field), count));
    } else if (dimension) {
      const text = labelIn(value, path);
      if (!PLAIN.test(text)) dimensions[dimension] = text.replace(/^on_demand_/, '');
    } else if (!value || NO_PRICE_OF_ITS_OWN.test(field)) return;
    else if (typeof value !== 'object' || path.length === DEEPEST) throw new UsageRefusal(path, NOT_UNDERSTOOD);
    else if (Array.isArray(value))
      for (const [index, item] of value.entries()) visitItem(item, field, [...path, index]);
    else visitFields(value, `${field}.`, path);
  }

  function visitFields(object: object, prefix: string, path: PropertyKey[]): void {
    for (const [key, value] of Object.entries(object)) visit(value, prefix + snakeCase(key), [...path, key]);
  }

  /** Such as `{ modality: 'TEXT', tokenCount: 9 }`. */
  function visitItem(item: unknown, field: string, path: PropertyKey[]): void {
    const entries = Object.entries(Object(item));
    const [labelKey, label] = entries.find(([key]) => ITEM_LABELS.includes(key)) ?? [];
    if (typeof label !== 'string') throw new UsageRefusal(path, NOT_UNDERSTOOD);
    for (const [key, value] of entries)
      if (key !== labelKey) visit(value, `${field}.${label.toLowerCase()}`, [...path, key]);
  }

  visitFields(usage, '', []);
  const counts: FlatUsage['counts'] = {};
  for (const [field, count] of byField) {
    const name = COUNT_OF_FIELD.get(field) as CountName;
    counts[name] = agreed(counts[name], count);
  }
  return { counts, dimensions };
}

/** Of two spellings of one count. Servers that give both leave the one that they do not use at zero. */
export function agreed(first: Count | undefined, second: Count): Count {
  if (!first) return second;
  if (second.tokens === 0 || second.tokens === first.tokens) return first;
  if (first.tokens === 0) return second;
  const cure = 'Add up only objects of one shape, and give each shape an entry of its own';
  throw new UsageRefusal(second.path, `disagrees with ${first.path.join('.')} (${first.tokens}). ${cure}`);
}

function tokensIn(value: unknown, path: PropertyKey[]): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= 0 && value <= MAX_TOKENS) return value + 0;
  throw new UsageRefusal(path, 'must be a whole number from 0 to 1,000,000,000');
}

function labelIn(value: unknown, path: PropertyKey[]): string {
  if (typeof value === 'string' && /^[\w.-]{1,64}$/.test(value)) return value.toLowerCase();
  throw new UsageRefusal(path, 'must be one word, such as "batch". Add up only objects that agree on it');
}

function snakeCase(key: string): string {
  return key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

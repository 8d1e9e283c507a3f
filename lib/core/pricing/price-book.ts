import * as z from 'zod';
import { idSchema, nameSchema, optional } from '../events/fields.ts';
import { orIssue, parseTime } from '../events/time-field.ts';
import { FORMAT_1_CURRENCY } from '../money/currencies.ts';
import { currencySchema, priceSchema } from '../money/fields.ts';
import listPrices from './list-prices.json' with { type: 'json' };

const FROM_RULE = 'must be a UTC date such as 2026-01-05, or an RFC 3339 time';

function parseFrom(text: string): number | string {
  if (!/^\d{4}-\d\d-\d\d/.test(text)) return FROM_RULE;
  return parseTime(text.length === 10 ? `${text}T00:00:00Z` : text);
}

const from = z.string(FROM_RULE).transform(orIssue(parseFrom));

/** Each model's prices, earliest first. */
function histories<Entry extends z.ZodType<{ from: number }>>(entry: Entry) {
  const history = z
    .array(entry)
    .min(1, 'must hold at least one price')
    .refine((entries) => new Set(entries.map((e) => e.from)).size === entries.length, 'has two prices with one "from"')
    .transform((entries) => entries.toSorted((a, b) => a.from - b.from));
  return byName(nameSchema, history);
}

/** A map, so that a name such as "constructor" finds nothing that it should not. */
function byName<Value extends z.ZodType>(name: z.ZodString, value: Value) {
  return z
    .record(name, value)
    .nullish()
    .transform((entries) => new Map(Object.entries(entries ?? {}) as [string, z.output<Value>][]));
}

const priceLists = {
  training: histories(z.strictObject({ from, per_hour: priceSchema })),
  graders: histories(z.strictObject({ from, prompt: priceSchema, cached: priceSchema, completion: priceSchema })),
};

export const priceBookSchema = z
  .strictObject({
    $schema: optional(z.string()),
    currency: currencySchema.nullish().transform((code) => code ?? FORMAT_1_CURRENCY),
    ...priceLists,
    aliases: byName(nameSchema, nameSchema),
    projects: byName(idSchema, z.strictObject(priceLists)),
  })
  .superRefine(checkAliases, { when: ({ issues }) => issues.length === 0 });

/** A price book as it is written. */
export type PriceBookInput = z.input<typeof priceBookSchema>;
export type PriceBook = z.output<typeof priceBookSchema>;

interface Names {
  training: Map<string, unknown>;
  graders: Map<string, unknown>;
}

/** A price filed under an alias would never be found, and the job would be billed at another without a word. */
function checkAliases(
  book: Names & { aliases: Map<string, string>; projects: Map<string, Names> },
  context: z.core.$RefinementCtx,
): void {
  const lists: [string[], Names][] = [
    [[], book],
    ...[...book.projects].map(([id, own]): [string[], Names] => [['projects', id], own]),
  ];
  for (const [path, list] of lists) {
    for (const section of ['training', 'graders'] as const) {
      for (const model of list[section].keys()) {
        const message = `is an alias. File its price under "${book.aliases.get(model)}"`;
        if (book.aliases.has(model)) context.addIssue({ code: 'custom', path: [...path, section, model], message });
      }
    }
  }
  for (const [alias, model] of book.aliases) {
    const message = 'names another alias. An alias must name the model itself';
    if (book.aliases.has(model)) context.addIssue({ code: 'custom', path: ['aliases', alias], message });
  }
}

/** The public list prices that apply where no price book is given. */
export function builtInPriceBook(): PriceBook {
  return priceBookSchema.parse(listPrices);
}

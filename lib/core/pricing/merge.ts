import { groupBy } from '../group-by.ts';
import { mergeSettings } from './book-settings.ts';
import type { BookPart, PriceBook } from './price-book.ts';
import { type Price, priceKey } from './price-entries.ts';
import { historiesIn, type PriceList } from './price-lists.ts';

/**
 * `book` with each of `parts` over it in turn. A price replaces the one with its `from` and `when`, and a customer's
 * discounts replace those with their `from`.
 */
export function mergeBooks(book: PriceBook, ...parts: BookPart[]): PriceBook {
  const all = [book, ...parts];
  const aliases = new Map(book.aliases);
  for (const part of parts) {
    for (const [alias, model] of part.aliases) aliases.set(alias, model);
    // A file that is deployed after a part may make an alias of a name that the part prices. The part wins.
    for (const { section, name } of historiesIn(part)) if (section !== 'meters') aliases.delete(name);
  }
  return {
    currency: book.currency,
    lost_work: parts.findLast((part) => part.lost_work)?.lost_work ?? book.lost_work,
    ...mergeLists(all),
    aliases,
    projects: mergeByName(all, ({ projects }) => projects, mergeLists),
    customers: mergeByName(
      all,
      ({ customers }) => customers,
      (contracts) => ({
        ...mergeLists(contracts),
        discounts: latest(
          contracts.map(({ discounts }) => discounts),
          ({ from }) => from,
        ),
      }),
    ),
  };
}

function mergeLists(lists: PriceList[]): PriceList {
  const mergePrices = <Rates>(histories: Price<Rates>[][]): Price<Rates>[] => latest(histories, priceKey);
  return {
    ...mergeSettings(lists),
    training: mergeByName(lists, ({ training }) => training, mergePrices),
    graders: mergeByName(lists, ({ graders }) => graders, mergePrices),
    meters: mergeByName(lists, ({ meters }) => meters, mergePrices),
  };
}

/** Calls `merge` once for each name, with all that the layers have under it, so that many parts take linear time. */
function mergeByName<Layer, Value>(
  layers: Layer[],
  mapOf: (layer: Layer) => Map<string, Value>,
  merge: (values: Value[]) => Value,
): Map<string, Value> {
  const byName = groupBy(
    layers.flatMap((layer) => [...mapOf(layer)]),
    ([name]) => name,
  );
  return new Map([...byName].map(([name, entries]) => [name, merge(entries.map(([, value]) => value))]));
}

/** For each key, the entries of the last layer that has it. Earliest first. */
function latest<Entry extends { from: number }>(layers: Entry[][], keyOf: (entry: Entry) => unknown): Entry[] {
  const byKey = new Map(layers.flatMap((entries) => [...groupBy(entries, keyOf)]));
  return [...byKey.values()].flat().sort((a, b) => a.from - b.from);
}

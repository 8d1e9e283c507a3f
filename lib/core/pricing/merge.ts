import type { BookPart, PriceBook } from './price-book.ts';
import { type Price, priceKey } from './price-entries.ts';
import { historiesIn, type PriceList } from './price-lists.ts';

/** `book` with `part` over it. A price replaces the one with its `from` and `when`, and discounts those with their `from`. */
export function mergeBooks(book: PriceBook, part: BookPart): PriceBook {
  const aliases = new Map([...book.aliases, ...part.aliases]);
  // A file that is deployed after a part may make an alias of a name that the part prices. The part wins.
  for (const { section, name } of historiesIn(part)) if (section !== 'meters') aliases.delete(name);
  return {
    currency: book.currency,
    lost_work: part.lost_work ?? book.lost_work,
    ...mergeLists(book, part),
    aliases,
    projects: mergeMaps(book.projects, part.projects, mergeLists),
    customers: mergeMaps(book.customers, part.customers, (earlier, later) => ({
      ...mergeLists(earlier, later),
      discounts: replacing(earlier.discounts, later.discounts, ({ from }) => from),
    })),
  };
}

function mergeLists(earlier: PriceList, later: PriceList): PriceList {
  const mergePrices = <Rates>(a: Price<Rates>[], b: Price<Rates>[]): Price<Rates>[] => replacing(a, b, priceKey);
  return {
    training: mergeMaps(earlier.training, later.training, mergePrices),
    graders: mergeMaps(earlier.graders, later.graders, mergePrices),
    meters: mergeMaps(earlier.meters, later.meters, mergePrices),
  };
}

function mergeMaps<Value>(
  earlier: Map<string, Value>,
  later: Map<string, Value>,
  merge: (earlier: Value, later: Value) => Value,
): Map<string, Value> {
  if (later.size === 0) return earlier;
  const merged = new Map(earlier);
  for (const [name, value] of later) {
    const before = earlier.get(name);
    merged.set(name, before ? merge(before, value) : value);
  }
  return merged;
}

function replacing<Entry extends { from: number }>(
  earlier: Entry[],
  later: Entry[],
  keyOf: (entry: Entry) => unknown,
): Entry[] {
  const replaced = new Set(later.map(keyOf));
  return [...earlier.filter((entry) => !replaced.has(keyOf(entry))), ...later].sort((a, b) => a.from - b.from);
}

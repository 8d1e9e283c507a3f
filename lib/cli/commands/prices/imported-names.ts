/* The names that an imported model goes by: the one that holds its prices, and its aliases. */
import type { MatchLogic, ModelInfo, Provider } from '@pydantic/genai-prices';
import { builtInPriceBook } from '../../../core/pricing/price-book.ts';
import { modelNamed } from './imported-prices.ts';

const BUILT_IN = builtInPriceBook();
const DATE = /[-@]20\d\d-?\d\d-?\d\d/;
const DATED_NAME = new RegExp(`[a-z][a-z\\d.-]*${DATE.source}`, 'g');

/** An alias can have no price. So the prices of a name that is an alias in the built-in book go under its model. */
export function pricedName(name: string): string {
  return BUILT_IN.aliases.get(name) ?? name;
}

/**
 * Every dated name in the library. It matches some providers' models by a pattern, such as any name that starts with
 * `claude-sonnet-4-5`, and spells out their dates only under a reseller, as in `us.anthropic.claude-sonnet-4-5-20250929`.
 */
export function datedNamesIn(providers: readonly Provider[]): string[] {
  const written = providers.flatMap(({ models }) => models.map(({ id, match }) => JSON.stringify([id, match])));
  const names = written.flatMap((text) => text.match(DATED_NAME) ?? []);
  return [...new Set(names.map((name) => name.replace(/^([a-z-]+\.)+(?=[a-z])/, '')))];
}

/** The names that the library prices as this model. */
export function namesOf(provider: Provider, model: ModelInfo, datedNames: readonly string[]): string[] {
  const plain = [model.id, ...exactNamesIn(model.match)];
  const stems = plain.map((name) => name.replace(/-latest$/, ''));
  const dated = datedNames.filter((name) => stems.includes(name.replace(DATE, '')));
  return [...new Set([...plain, ...dated])].filter((name) => modelNamed(provider, name)?.id === model.id);
}

/** Whether the library expects dated names for this model, and spells out none of them. */
export function lacksDatedName(provider: Provider, model: ModelInfo, names: readonly string[]): boolean {
  const takes = (date: string): boolean => modelNamed(provider, `${model.id}-${date}`)?.id === model.id;
  return !names.some((name) => DATE.test(name)) && ['2099-01-01', '20990101'].some(takes);
}

function exactNamesIn(match: MatchLogic): string[] {
  if ('or' in match) return match.or.flatMap(exactNamesIn);
  return 'equals' in match ? [match.equals] : [];
}

/**
 * Each other name of these models, with the name that holds its prices. So that the result can go over the built-in
 * book, a name that has a price or another meaning there is left alone.
 */
export function aliasesOf(models: readonly { name: string; names: string[] }[]): Map<string, string> {
  const { graders, training } = BUILT_IN;
  const priced = new Set([...graders.keys(), ...training.keys(), ...models.map(({ name }) => name)]);
  const aliases = new Map<string, string>();
  for (const { name, names } of models) {
    for (const alias of names) {
      const meaning = aliases.get(alias) ?? BUILT_IN.aliases.get(alias) ?? name;
      if (meaning === name && !priced.has(alias)) aliases.set(alias, name);
    }
  }
  return aliases;
}

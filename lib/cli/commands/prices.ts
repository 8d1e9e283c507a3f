import { toPicodollars } from '../../core/money/money.ts';
import type { PriceBook } from '../../core/pricing/price-book.ts';
import { wholeSeconds } from '../../core/time.ts';
import { counted, moneyText } from '../../core/wording.ts';
import { suggest } from '../../input/explain.ts';
import { InputError } from '../../input/input-error.ts';
import { readPriceBookFile } from '../../input/text-file.ts';
import { DONE, type ExitCode, FOUND_PROBLEMS } from '../exit.ts';
import { moment, table } from '../format.ts';
import { oneLine, show } from '../terminal.ts';

type Price = ReturnType<typeof pricesIn>[number];

/** Prints each price as it was understood, since a valid book can still say what its author did not mean. */
export async function checkPrices(file: string, options: { json?: boolean }): Promise<ExitCode> {
  let book: PriceBook;
  try {
    book = readPriceBookFile(file).book;
  } catch (error) {
    // With a cause, the file could not be read, so nothing was checked.
    if (!(error instanceof InputError) || error.cause) throw error;
    await show(options, { valid: false, problems: error.message.split('\n') }, () => error.message);
    return FOUND_PROBLEMS;
  }
  const prices = pricesIn(book);
  const doubts = doubtsAbout(book, prices);
  const verdict = [...doubts, `${file} is valid: ${counted(prices.length, 'price')}.`].map(oneLine).join('\n');
  await show(
    options,
    { valid: true, problems: [], doubts, prices, aliases: Object.fromEntries(book.aliases) },
    () =>
      `${table('llll', [['Project', 'Line', 'From', 'Price'], ...prices.map((price) => priceRow(price, book.currency))])}\n\n${verdict}`,
  );
  return DONE;
}

function pricesIn(book: PriceBook) {
  return [[null, book] as const, ...book.projects].flatMap(([project_id, lists]) =>
    (['training', 'graders'] as const).flatMap((kind) =>
      [...lists[kind]].flatMap(([model, history]) =>
        history.map(({ from, ...rates }) => ({ project_id, kind, model, from: wholeSeconds(from), rates })),
      ),
    ),
  );
}

/** What may be meant, as for a customer's private model or a free trial, and looks just like a slip. */
function doubtsAbout(book: PriceBook, prices: readonly Price[]): string[] {
  const priced = new Set(prices.map(({ model }) => model));
  const unlisted = prices
    .filter(({ kind, model }) => !book[kind].has(model))
    .map(({ project_id, kind, model }) => {
      return `Project ${project_id} prices "${model}", which the list does not.${suggest(model, [...book[kind].keys()])}`;
    });
  const unpriced = [...book.aliases]
    .filter(([, model]) => !priced.has(model))
    .map(([alias, model]) => `Alias "${alias}" names "${model}", which has no price.${suggest(model, [...priced])}`);
  const odd = prices.flatMap(({ model, rates }) => {
    if ('per_hour' in rates) return toPicodollars(rates.per_hour) === 0n ? `Training "${model}" is free.` : [];
    const isDearer = toPicodollars(rates.cached) > toPicodollars(rates.prompt);
    return isDearer ? `Cached tokens of "${model}" cost more than other prompt tokens.` : [];
  });
  const noTraining = prices.some(({ kind }) => kind === 'training')
    ? []
    : ['No model has a training price, so every job would be held.'];
  return [...noTraining, ...new Set([...unlisted, ...odd]), ...unpriced];
}

function priceRow({ project_id, kind, model, from, rates }: Price, currency: string): string[] {
  const price =
    'per_hour' in rates
      ? `${moneyText(rates.per_hour, currency)}/h`
      : Object.entries(rates)
          .map(([tokens, rate]) => `${moneyText(rate, currency)}/M ${tokens}`)
          .join(', ');
  return [project_id ?? '(list)', `${kind === 'training' ? 'training' : 'grader'} ${model}`, moment(from), price];
}

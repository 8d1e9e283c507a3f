import { calcPrice, findProvider } from '@pydantic/genai-prices';
import { expect, test } from 'vitest';
import { importModel } from '../../lib/cli/commands/prices/imported-prices.ts';
import { priceBookSchema } from '../../lib/core/pricing/price-book.ts';
import { selectPrice } from '../../lib/core/pricing/select-price.ts';
import { readPriceBook } from '../../lib/input/price-book.ts';
import { run } from '../cli/command.ts';

/** For a call of `tokens` prompt tokens, half of them cached, and 1,000 completion tokens. */
function costs(provider, model, book, { from, when = {} }) {
  const tokens = when.context ? 1_000_000 : 10_000;
  const buyer = { projectId: '', customerId: '', asOf: Date.parse(from) };
  const { rates } = selectPrice(book, buyer, { section: 'graders', name: model.id, own: when });
  const tier = when.service_tier;
  const theirs = calcPrice({ input_tokens: tokens, cache_read_tokens: tokens / 2, output_tokens: 1000 }, model.id, {
    provider: { ...provider, models: [{ ...model, match: { equals: model.id } }] },
    timestamp: new Date(from),
    priceContext: tier === 'batch' ? { processing: tier } : tier && { service_tier: tier },
  });
  return [
    ((tokens / 2) * (Number(rates.prompt) + Number(rates.cached)) + 1000 * rates.completion) / 1e6,
    theirs.total_price,
  ];
}

test.each(['openai', 'anthropic', 'google', 'aws', 'x-ai'])(
  "each price imported from %s costs a call as the library's own calculator does",
  (providerId) => {
    const provider = findProvider({ providerId });
    let compared = 0;
    for (const model of provider.models) {
      const { prices } = importModel(model.id, model);
      for (const price of prices) {
        const [ours, theirs] = costs(
          provider,
          model,
          priceBookSchema.parse({ graders: { [model.id]: prices } }),
          price,
        );
        expect(ours, `${model.id} ${JSON.stringify(price)}`).toBeCloseTo(theirs, 9);
        compared++;
      }
    }
    expect(compared).toBeGreaterThan(15);
  },
);

test('the command prints a book under the names given, and says what a book cannot hold', async () => {
  const { stdout } = await run(['prices', 'import', 'anthropic', 'claude-sonnet-4-5-20250929']);
  const prices = readPriceBook(stdout, 'imported.json').book.graders.get('claude-sonnet-4-5-20250929');
  expect(prices.map(({ when }) => when)).toContainEqual({ context: 'long' });
  expect(prices[0].rates).toHaveProperty('cache_write_1h');
  expect(stdout).toContain('// A call past 200,000 prompt tokens costs more.');
  const refused = await run(['prices', 'import', 'deepseek', 'deepseek-chat']);
  expect(refused).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('time of day') });
});

import { findProvider, waitForUpdate } from '@pydantic/genai-prices';
import { suggest } from '../../../input/explain.ts';
import { CommandError, DONE, type ExitCode } from '../../exit.ts';
import { print, remark } from '../../terminal.ts';
import { type ImportedModel, importModel, modelNamed } from './imported-prices.ts';

/** The library's prices are in its package. It reaches the network only once `updatePrices` is called, and it never is. */
export async function importPrices(providerId: string, names: string[]): Promise<ExitCode> {
  const provider = findProvider({ providerId });
  if (!provider) {
    const ids = (await waitForUpdate())?.map(({ id }) => id) ?? [];
    throw new CommandError(
      `There is no provider "${providerId}".${suggest(providerId, ids) || ` There are ${ids.join(', ')}.`}`,
    );
  }
  const ids = provider.models.map(({ id }) => id);
  const models = [...new Set(names.length > 0 ? names : ids)].map((name) => {
    const model = provider.models.find(({ id }) => id === name) ?? modelNamed(provider, name);
    if (!model) throw new CommandError(`${provider.name} has no model "${name}".${suggest(name, ids)}`);
    return importModel(name, model);
  });
  const priced = models.filter(({ prices }) => prices.length > 0);
  const leftOut = models.filter(({ prices }) => prices.length === 0);
  for (const { name, remarks } of leftOut) remark(`Left out: ${name}. ${remarks.join(' ')}`);
  if (priced.length === 0) throw new CommandError('There is nothing to import.');
  await print(bookText(provider.name, priced));
  return DONE;
}

/** A price to a line, and what the book cannot say as comments. */
function bookText(providerName: string, models: readonly ImportedModel[]): string {
  const blocks = models.map(({ name, prices, remarks }) => {
    const lines = prices.map((price) => `      ${JSON.stringify(price, null, 1).replace(/\s*\n\s*/g, ' ')}`);
    const comments = remarks.map((text) => `    // ${text}\n`).join('');
    return `${comments}    ${JSON.stringify(name)}: [\n${lines.join(',\n')}\n    ]`;
  });
  return [
    `// ${providerName}'s prices per million tokens, as @pydantic/genai-prices has them, with no margin.`,
    "// Compare them with the provider's own before you add them.",
    `{\n  "currency": "usd",\n  "graders": {\n${blocks.join(',\n')}\n  }\n}`,
  ].join('\n');
}

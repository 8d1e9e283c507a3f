import type { Dimensions } from '../dimensions.ts';
import { agreed, type Count, type FlatUsage, flatten, MAX_TOKENS, UsageRefusal } from './flatten.ts';

/** The three counts of the cache do not overlap, and are all among the prompt's. Reasoning is among the completion's. */
interface ProviderTokens {
  prompt_tokens: number;
  cached_tokens: number;
  cache_write_tokens: number;
  cache_write_1h_tokens: number;
  completion_tokens: number;
}

export type UsageReading =
  | { tokens: ProviderTokens; dimensions: Dimensions; refusal?: undefined }
  | { refusal: { path: PropertyKey[]; message: string } };

type Counts = FlatUsage['counts'];

/**
 * Reads a provider's usage object, or the field-by-field sum of several. Each token in it comes out once, in the class
 * that has its price, or the object is refused by the field that stands in the way.
 */
export function readUsageObject(usage: unknown): UsageReading {
  try {
    if (typeof usage !== 'object' || !usage || Array.isArray(usage))
      throw new UsageRefusal([], "must be an object: the usage of a provider's response, or the sum of several");
    const inner = ['usage', 'usageMetadata', 'usage_metadata'].find((field) => field in usage);
    if (inner) throw new UsageRefusal([inner], 'shows that this is a whole response. Send its usage alone');
    const { counts, dimensions } = flatten(usage);
    return { tokens: tokensOf(counts), dimensions };
  } catch (error) {
    if (!(error instanceof UsageRefusal)) throw error;
    return { refusal: { path: error.path, message: error.message } };
  }
}

function tokensOf(counts: Counts): ProviderTokens {
  const { prompt, completion, total, miss, toolPrompt } = counts;
  // Gemini leaves out a count that is zero, and then its total shows that nothing is missing.
  if (!prompt) throw new UsageRefusal([], 'has no count of prompt tokens, such as prompt_tokens or input_tokens');
  if (!completion && !total)
    throw new UsageRefusal([], 'has no count of completion tokens, such as completion_tokens or output_tokens');

  const read = oneOf(counts.readInside, counts.readBeside);
  const write = oneOf(counts.writeInside, counts.writeBeside);
  const reasoning = oneOf(counts.reasoningDetail, counts.reasoning, counts.thoughts);
  const hourWrites = hourWritesAmong(write, counts);
  const beside = tokensBeside(counts, prompt, reasoning);

  const prompt_tokens = prompt.tokens + beside.cache + tokens(toolPrompt);
  const completion_tokens = tokens(completion) + beside.reasoning;
  const cache = tokens(write) > 0 ? write : read;
  if (cache && tokens(read) + tokens(write) > prompt.tokens + beside.cache)
    throw new UsageRefusal(cache.path, `makes the cache's tokens more than the prompt's (${prompt.tokens})`);
  if (reasoning && reasoning.tokens > completion_tokens)
    throw new UsageRefusal(reasoning.path, `is more than the completion's tokens, yet the total does not add it`);
  if (miss && miss.tokens + tokens(read) !== prompt.tokens)
    throw new UsageRefusal(miss.path, `and the cache's hits do not add up to the prompt's tokens (${prompt.tokens})`);
  if (Math.max(prompt_tokens, completion_tokens) > MAX_TOKENS)
    throw new UsageRefusal([], 'adds up to over 1,000,000,000 tokens. Split it into several entries');
  return {
    prompt_tokens,
    cached_tokens: tokens(read),
    cache_write_tokens: tokens(write) - hourWrites,
    cache_write_1h_tokens: hourWrites,
    completion_tokens,
  };
}

function tokens(count: Count | undefined): number {
  return count?.tokens ?? 0;
}

function oneOf(...spellings: (Count | undefined)[]): Count | undefined {
  return spellings.filter((count) => count !== undefined).reduce<Count | undefined>(agreed, undefined);
}

/** In a sum, only some of the calls may have said how long their writes last. The others' are the short kind. */
function hourWritesAmong(write: Count | undefined, { writeShort, writeHour }: Counts): number {
  const detail = tokens(writeHour) > 0 ? writeHour : writeShort;
  if (detail && tokens(writeShort) + tokens(writeHour) > tokens(write))
    throw new UsageRefusal(detail.path, `makes the cache writes by lifetime more than all writes (${tokens(write)})`);
  return tokens(writeHour);
}

/**
 * How many of the cache's tokens lie outside the prompt's count, and of the reasoning outside the completion's.
 * Providers use the same names for both ways, so the total decides. Without one, the names must leave no doubt.
 */
function tokensBeside(
  counts: Counts,
  prompt: Count,
  reasoning: Count | undefined,
): { cache: number; reasoning: number } {
  const { completion, total, toolPrompt, readBeside, writeBeside } = counts;
  const cache = tokens(readBeside) + tokens(writeBeside);
  const thought = tokens(reasoning);
  const isAnthropicShape =
    prompt.field === 'input_tokens' && tokens(counts.readInside) + tokens(counts.writeInside) === 0;

  if (!total) {
    const isThoughtBeside = tokens(counts.thoughts) > 0 || thought > tokens(completion);
    const doubtful =
      (!isAnthropicShape && [readBeside, writeBeside].find(tokens)) ||
      (!isThoughtBeside && !tokens(counts.reasoningDetail) && thought > 0 && reasoning);
    if (doubtful) throw new UsageRefusal(doubtful.path, 'may or may not be among the other counts. Add total_tokens');
    return { cache, reasoning: isThoughtBeside ? thought : 0 };
  }

  const counted = prompt.tokens + tokens(completion) + tokens(toolPrompt);
  // Bedrock's totals have the cache's tokens in them, and those that wrappers work out for Anthropic do not.
  const fits = [...new Set([0, cache])]
    .flatMap((inTotal) => [...new Set([0, thought])].map((reasoning) => ({ inTotal, reasoning })))
    .filter(({ inTotal, reasoning }) => counted + inTotal + reasoning === total.tokens);
  // Where the two counts happen to be equal, Anthropic's shape tells which of them the total has.
  const fit = fits.length > 1 && !isAnthropicShape ? undefined : fits.at(-1);
  if (fit) return { cache: isAnthropicShape ? cache : fit.inTotal, reasoning: fit.reasoning };
  const cure = "If the difference is reasoning, send the entry's own counts, with it among completion_tokens";
  throw new UsageRefusal(total.path, `is not explained by the other counts, which add up to ${counted}. ${cure}`);
}

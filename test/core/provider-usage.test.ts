import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { COUNTS } from '../../lib/core/metering/providers/fields.ts';
import { readUsageObject } from '../../lib/core/metering/providers/usage-object.ts';
import { readEvent } from '../../lib/input/event.ts';
import { inMemorySystem } from '../support/in-memory.ts';
import { aJob, hours } from '../support/story.ts';

/** How each provider would report a call with these tokens, by the types of its SDK. Classes that it lacks are 0. */
// biome-ignore format: a table
const SHAPES = {
  'OpenAI chat': ({ fresh, read, write, answer, thought }) => ({
    prompt_tokens: fresh + read + write, completion_tokens: answer + thought, total_tokens: fresh + read + write + answer + thought,
    prompt_tokens_details: { cached_tokens: read, cache_write_tokens: write, audio_tokens: 0, text_tokens: fresh, image_tokens: null },
    completion_tokens_details: { reasoning_tokens: thought, audio_tokens: 0, accepted_prediction_tokens: 0, rejected_prediction_tokens: answer },
  }),
  'OpenAI responses': ({ fresh, read, write, answer, thought }) => ({
    input_tokens: fresh + read + write, output_tokens: answer + thought, total_tokens: fresh + read + write + answer + thought,
    input_tokens_details: { cached_tokens: read, cache_write_tokens: write, cache_write_tokens_details: { ttl_30m_tokens: write, ttl_12h_tokens: 0 } },
    output_tokens_details: { reasoning_tokens: thought },
  }),
  'Azure OpenAI': ({ fresh, read, answer }) => ({
    prompt_tokens: fresh + read, completion_tokens: answer, total_tokens: fresh + read + answer, prompt_tokens_details: { cached_tokens: read },
    latency_checkpoint: { engine_tbt_ms: 4, engine_ttft_ms: 90, pre_inference_ms: 60, total_duration_ms: 700 },
  }),
  'Anthropic, compacting': ({ fresh, read, tool, answer, thought }) => ({
    input_tokens: fresh, output_tokens: answer,
    iterations: [
      { type: 'compaction', input_tokens: tool, cache_read_input_tokens: read, output_tokens: thought },
      { type: 'message', input_tokens: fresh, output_tokens: answer },
    ],
  }),
  Anthropic: ({ fresh, read, write, hour, answer, thought }) => ({
    input_tokens: fresh, cache_read_input_tokens: read, cache_creation_input_tokens: write + hour, output_tokens: answer + thought,
    cache_creation: { ephemeral_5m_input_tokens: write, ephemeral_1h_input_tokens: hour }, output_tokens_details: { thinking_tokens: thought },
    server_tool_use: { web_search_requests: 0, web_fetch_requests: 1 }, service_tier: 'standard', speed: null, inference_geo: 'global',
    iterations: [{ type: 'message', input_tokens: fresh, output_tokens: answer + thought, model: 'claude' }],
  }),
  Bedrock: ({ fresh, read, write, hour, answer }) => ({
    inputTokens: fresh, outputTokens: answer, totalTokens: fresh + read + write + hour + answer,
    cacheReadInputTokens: read, cacheWriteInputTokens: write + hour,
    cacheDetails: [{ ttl: '1h', inputTokens: hour }, { ttl: '5m', inputTokens: write }],
  }),
  Gemini: ({ fresh, read, tool, answer, thought }) => ({
    promptTokenCount: fresh + read, cachedContentTokenCount: read, toolUsePromptTokenCount: tool, candidatesTokenCount: answer,
    thoughtsTokenCount: thought, totalTokenCount: fresh + read + tool + answer + thought, trafficType: 'ON_DEMAND',
    promptTokensDetails: [{ modality: 'TEXT', tokenCount: fresh }, { modality: 'IMAGE', tokenCount: read }],
  }),
  'Gemini, dumped by Python': ({ fresh, answer, thought }) => ({
    prompt_token_count: fresh, cached_content_token_count: null, cache_tokens_details: null, candidates_token_count: answer || null,
    thoughts_token_count: thought || null, total_token_count: fresh + answer + thought, traffic_type: null,
    prompt_tokens_details: [{ modality: 'TEXT', token_count: fresh }],
  }),
  'Gemini interactions': ({ fresh, read, answer, thought }) => ({
    total_input_tokens: fresh + read, total_cached_tokens: read, total_output_tokens: answer, total_thought_tokens: thought,
    total_tokens: fresh + read + answer + thought, input_tokens_by_modality: [{ modality: 'text', tokens: fresh + read }],
  }),
  "Gemini's OpenAI-compatible endpoint": ({ fresh, read, answer, thought }) => ({
    prompt_tokens: fresh + read, completion_tokens: answer, total_tokens: fresh + read + answer + thought,
    prompt_tokens_details: { cached_tokens: read }, extra_properties: { google: { traffic_type: 'ON_DEMAND' } },
  }),
  'xAI responses': ({ fresh, read, answer, thought }) => ({
    input_tokens: fresh + read, output_tokens: answer + thought, total_tokens: fresh + read + answer + thought,
    input_tokens_details: { cached_tokens: read }, output_tokens_details: { reasoning_tokens: thought },
    num_server_side_tools_used: 0, cost_in_usd_ticks: 99, context_details: { input_tokens: fresh + read, output_tokens: answer },
  }),
  DeepSeek: ({ fresh, read, answer, thought }) => ({
    prompt_tokens: fresh + read, completion_tokens: answer + thought, total_tokens: fresh + read + answer + thought,
    prompt_cache_hit_tokens: read, prompt_cache_miss_tokens: fresh, prompt_tokens_details: { cached_tokens: read },
    completion_tokens_details: { reasoning_tokens: thought },
  }),
  'xAI chat': ({ fresh, read, answer, thought }) => ({
    prompt_tokens: fresh + read, completion_tokens: answer, total_tokens: fresh + read + answer + thought, num_sources_used: 0, cost_in_usd_ticks: 99,
    prompt_tokens_details: { text_tokens: fresh + read, cached_tokens: read }, completion_tokens_details: { reasoning_tokens: thought },
  }),
  'xAI gRPC': ({ fresh, read, answer, thought }) => ({
    prompt_tokens: fresh + read, prompt_text_tokens: fresh + read, cached_prompt_text_tokens: read, completion_tokens: answer,
    reasoning_tokens: thought, total_tokens: fresh + read + answer + thought,
  }),
  vLLM: ({ fresh, answer }) => ({ prompt_tokens: fresh, completion_tokens: answer, total_tokens: fresh + answer, prompt_tokens_details: null }),
  Groq: ({ fresh, answer }) => ({ prompt_tokens: fresh, completion_tokens: answer, total_tokens: fresh + answer, queue_time: 0.02, total_time: 0.3 }),
  Together: ({ fresh, read, answer, thought }) => ({
    prompt_tokens: fresh + read, cached_tokens: read, completion_tokens: answer + thought, reasoning_tokens: thought, total_tokens: fresh + read + answer + thought,
  }),
  Mistral: ({ fresh, read, answer }) => ({
    promptTokens: fresh + read, completionTokens: answer, totalTokens: fresh + read + answer, promptAudioSeconds: null, num_cached_tokens: read,
  }),
  OpenRouter: ({ fresh, read, write, answer }) => ({
    promptTokens: fresh + read + write, completionTokens: answer, totalTokens: fresh + read + write + answer, isByok: true, cost: 0.0021,
    costDetails: { upstreamInferenceCost: 0.002 }, promptTokensDetails: { cachedTokens: read, cacheWriteTokens: write },
  }),
  "a gateway that keeps Anthropic's names": ({ fresh, read, write, answer }) => ({
    prompt_tokens: fresh + read + write, completion_tokens: answer, total_tokens: fresh + read + write + answer,
    prompt_tokens_details: { cached_tokens: read }, cache_read_input_tokens: read, cache_creation_input_tokens: write,
  }),
};

const CLASSES = ['fresh', 'read', 'write', 'hour', 'tool', 'answer', 'thought'];
const count = fc.oneof(fc.nat(3), fc.nat(1_000_000));
const calls = fc.array(fc.record(Object.fromEntries(CLASSES.map((name) => [name, count]))), {
  minLength: 1,
  maxLength: 4,
});

function classesIn(shape) {
  const used = new Set();
  shape(new Proxy({}, { get: (_, name) => used.add(name) && 1 }));
  return used;
}

function fieldSum(a, b) {
  if (a == null || b == null) return a ?? b;
  if (typeof a === 'number') return a + b;
  if (Array.isArray(a)) return [...a, ...b];
  return typeof a === 'object' ? Object.fromEntries(Object.keys(a).map((key) => [key, fieldSum(a[key], b[key])])) : a;
}

test.each(Object.entries(SHAPES))('%s: each token of a call, or of a sum of calls, comes out once', (_, shape) => {
  const used = classesIn(shape);
  const property = fc.property(calls, (made) => {
    const all = (name) => (used.has(name) ? made.reduce((sum, call) => sum + call[name], 0) : 0);
    expect(readUsageObject(made.map(shape).reduce(fieldSum))).toEqual({
      tokens: {
        prompt_tokens: all('fresh') + all('read') + all('write') + all('hour') + all('tool'),
        cached_tokens: all('read'),
        cache_write_tokens: all('write'),
        cache_write_1h_tokens: all('hour'),
        completion_tokens: all('answer') + all('thought'),
      },
      dimensions: {},
    });
  });
  fc.assert(property, { seed: 1 });
});

const chat = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 };
const messages = { input_tokens: 100, output_tokens: 10 };
const gemini = { promptTokenCount: 100, candidatesTokenCount: 10, totalTokenCount: 110 };

test.each([
  [{ ...messages, service_tier: 'batch' }, { service_tier: 'batch' }],
  [
    { ...messages, speed: 'fast', inference_geo: 'us' },
    { speed: 'fast', inference_geo: 'us' },
  ],
  [{ ...gemini, trafficType: 'ON_DEMAND_FLEX' }, { service_tier: 'flex' }],
  [{ ...chat, extra_properties: { google: { traffic_type: 'ON_DEMAND_PRIORITY' } } }, { service_tier: 'priority' }],
  [{ usage: chat, service_tier: 'flex' }, { service_tier: 'flex' }],
  [{ usage: messages, serviceTier: { type: 'flex' } }, { service_tier: 'flex' }],
  [{ ...gemini, trafficType: 'TRAFFIC_TYPE_UNSPECIFIED', serviceTier: 'standard' }, {}],
])('what an object says of its own price becomes dimensions (%j)', (usage, dimensions) => {
  expect(readUsageObject(usage).dimensions).toEqual(dimensions);
});

test('reasoning that is more than the completion, with no total, is beside it', () => {
  const usage = { prompt_tokens: 1, completion_tokens: 10, completion_tokens_details: { reasoning_tokens: 190 } };
  expect(readUsageObject(usage).tokens.completion_tokens).toBe(200);
});

const stepWith = (usage) => aJob().trains(hours(1), { graders: [{ model: 'gpt-4.1', usage }] });
const entryOf = (usage) => readEvent(stepWith(usage).events[1]).event.graders[0];
const PLAIN_ENTRY = { model: 'gpt-4.1', prompt_tokens: 100, cached_tokens: 0, completion_tokens: 10 };

test.each([
  ['Azure OpenAI', { latency_checkpoint: { engine_ttft_ms: 90 } }, '102.80'],
  ['vLLM', { prompt_tokens_details: { cached_tokens: 800_000, created_cache_tokens: 192_000 } }, '101.60'],
  ["Gemini's OpenAI-compatible endpoint", { total_tokens: 1_400_000 }, '105.20'],
])('an hour with a grader on %s is billed', async (_, fields, charged) => {
  const system = inMemorySystem();
  await system.send(stepWith({ prompt_tokens: 1_000_000, completion_tokens: 100_000, ...fields }).succeeds().events);
  expect((await system.job('job')).billing).toMatchObject({ state: 'settled', charged });
});

// biome-ignore format: a table
test.each([
  { ...chat, input_tokens: 0, new_tokens: 0, new_details: { a: null, b: [] }, estimated: true, region: 'eu', audio_tokens: 0 },
  { ...chat, timings: { prompt_n: 100 }, engineTTFTMs: 9, total_duration: 5, tokens_per_second: 80, speed: 80, score: 0.5 },
  { ...chat, cost: { web_search: 0.01, audio: 2 }, search_latency_ms: 40, request_id: '123', max_output_tokens: 500 },
  { ...chat, total_tokens: null, reasoning_tokens: 5 },
  { id: 'chatcmpl-1', created: 1767603600, choices: [{ message: { content: 'x'.repeat(70_000) } }], usage: chat },
  { responseId: 'a', usageMetadata: gemini },
  [[{ prompt_tokens: 60, completion_tokens: 5 }, { prompt_tokens: 40, completion_tokens: 5 }]],
])('what counts nothing more changes nothing (%#)', (usage) => {
  expect(entryOf(usage)).toEqual(PLAIN_ENTRY);
});

test("with no total, a gateway's cache is among its prompt tokens unless it is more than they are", () => {
  const withCache = (tokens) => entryOf({ ...chat, total_tokens: null, cache_read_input_tokens: tokens });
  expect(withCache(80)).toEqual({ ...PLAIN_ENTRY, cached_tokens: 80 });
  expect(withCache(800)).toEqual({ ...PLAIN_ENTRY, prompt_tokens: 900, cached_tokens: 800 });
});

test("what Bedrock's total has beyond its cache is completion", () => {
  const usage = { inputTokens: 100, outputTokens: 10, cacheReadInputTokens: 50, totalTokens: 167 };
  expect(entryOf(usage)).toEqual({ ...PLAIN_ENTRY, prompt_tokens: 150, cached_tokens: 50, completion_tokens: 17 });
});

const nested = (depth) => (depth === 0 ? 1 : { a: nested(depth - 1) });

// biome-ignore format: a table
test.each([
  [{ mystery_tokens: 5, constructor: 5 }, ['constructor', 'mystery_tokens']],
  [{ promptTokensDetails: { createdCacheTokens: '7' } }, ['promptTokensDetails.createdCacheTokens']],
  [{ rounds: [{ type: 'draft', tokens: 1 }, { type: 'draft', tokens: 2 }, 3] }, ['rounds.draft.tokens', 'rounds']],
  [{ 'new\ntokens': -0.5 }, ['new?tokens']],
  [nested(500), ['a.a.a.a.a.a.a.a.a.a.a.a']],
  [Object.fromEntries([...'abcdefghij'].map((key) => [key, 1])), [...'abcdefgh']],
])('a count that we do not know is named, and the rest is billed (%#)', (fields, unknown_counts) => {
  expect(entryOf({ ...chat, ...fields })).toEqual({ ...PLAIN_ENTRY, unknown_counts });
});

// biome-ignore format: a table
test.each([
  [{ prompt_tokens_details: { audio_tokens: 5 } }, 'prompt_tokens_details.audio_tokens'],
  [{ completion_tokens_details: { image_tokens: 5 } }, 'completion_tokens_details.image_tokens'],
  [{ promptTokensDetails: [{ modality: 'AUDIO', tokenCount: 5 }] }, 'promptTokensDetails.AUDIO.tokenCount'],
  [{ server_tool_use: { web_search_requests: 2 } }, 'server_tool_use.web_search_requests'],
  [{ server_side_tool_usage_details: { mcp_calls: 2 } }, 'server_side_tool_usage_details.mcp_calls'],
  [{ iterations: [{ type: 'advisor_message', input_tokens: 9 }] }, 'iterations.advisor_message.input_tokens'],
  [{ prompt_audio_seconds: 1.5 }, 'prompt_audio_seconds'],
  [{ num_sources_used: 3 }, 'num_sources_used'],
  [{ num_search_queries: 1 }, 'num_search_queries'],
  [{ num_images: 1 }, 'num_images'],
])('%j is a unit with no price, so its entry is held', (fields, path) => {
  expect(entryOf({ ...chat, ...fields })).toEqual({ ...PLAIN_ENTRY, held: `has ${path}, which has no price` });
});

const contradiction = (path) => `has counts that contradict each other at ${path}`;
const IMPOSSIBLE = 'has prompt_tokens, which is not a possible count of tokens';
const NO_PROMPT = 'has no count of prompt tokens';
const NO_TOKENS = { prompt_tokens: 0, completion_tokens: 0 };

// biome-ignore format: a table
test.each([
  [{ ...chat, total_tokens: 100 }, contradiction('total_tokens'), {}],
  [{ ...chat, reasoning_tokens: 50 }, contradiction('reasoning_tokens'), {}],
  [{ ...chat, cached_tokens: 101 }, contradiction('cached_tokens'), { cached_tokens: 100 }],
  [{ ...chat, prompt_cache_hit_tokens: 60, prompt_cache_miss_tokens: 60 }, contradiction('prompt_cache_miss_tokens'), { cached_tokens: 60 }],
  [{ ...messages, cache_creation: { ephemeral_1h_input_tokens: 5 } }, contradiction('cache_creation.ephemeral_1h_input_tokens'), {}],
  [{ ...chat, input_tokens: 7 }, contradiction('input_tokens'), {}],
  [{ ...chat, total_tokens: 115, reasoning_tokens: 5, cache_read_input_tokens: 5 }, 'has total_tokens, which may add the cache or the reasoning', { prompt_tokens: 105, cached_tokens: 5 }],
  [{ prompt_tokens: -1, completion_tokens: 10 }, IMPOSSIBLE, { prompt_tokens: 0 }],
  [{ ...chat, prompt_tokens: 99.6 }, IMPOSSIBLE, {}],
  [{ ...chat, prompt_tokens: '100' }, IMPOSSIBLE, {}],
  [{ prompt_tokens: { text: 100 }, completion_tokens: 10 }, IMPOSSIBLE, { prompt_tokens: 0 }],
  [{ ...messages, service_tier: 'batch, flex' }, 'has service_tier, which is not one word', {}],
  [{ ...messages, service_tier: ['batch', 'standard'] }, 'has service_tier, which is not one word', { dimensions: { service_tier: 'batch' } }],
  [{ ...messages, input_tokens: 1e9, cache_read_input_tokens: 1 }, 'has more tokens than one entry may have', { prompt_tokens: 1e9, cached_tokens: 1 }],
  [{ prompt_tokens: 100 }, 'has no count of completion tokens', { completion_tokens: 0 }],
  [{ completion_tokens: 10, total_tokens: 110 }, NO_PROMPT, {}],
  [{}, NO_PROMPT, NO_TOKENS],
  [null, NO_PROMPT, NO_TOKENS],
  ['n/a', NO_PROMPT, NO_TOKENS],
])('%j is held, with the best counts that can be read', (usage, held, counts) => {
  expect(entryOf(usage)).toEqual({ ...PLAIN_ENTRY, ...counts, held });
});

test('whatever a usage object holds, its step is taken with counts that fit together, in any order of keys', () => {
  const key = fc.oneof(fc.constantFrom(...Object.values(COUNTS).flat(), 'usage', 'speed', 'audio'), fc.string());
  const long = fc.string({ unit: 'binary', minLength: 100, maxLength: 200 });
  const value = fc.oneof(count, count, fc.double(), fc.jsonValue(), fc.dictionary(long, fc.dictionary(key, count)));
  const property = fc.property(fc.dictionary(key, value, { noNullPrototype: true }), (usage) => {
    const { held = '', unknown_counts = [], ...entry } = entryOf(usage);
    expect(readEvent(aJob().trains(1, { graders: [entry] }).events[1]).reason).toBeUndefined();
    expect(held).toMatch(/^[ -~]{0,120}$/);
    expect(unknown_counts.length).toBeLessThanOrEqual(8);
    for (const path of unknown_counts) expect(path).toMatch(/^[ -~]{1,100}$/);
    expect(entryOf(Object.fromEntries(Object.entries(usage).reverse()))).toEqual(entryOf(usage));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { readUsageObject } from '../../lib/core/metering/providers/usage-object.ts';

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
  [{ ...gemini, trafficType: 'TRAFFIC_TYPE_UNSPECIFIED', serviceTier: 'standard' }, {}],
])('what an object says of its own price becomes dimensions (%j)', (usage, dimensions) => {
  expect(readUsageObject(usage).dimensions).toEqual(dimensions);
});

test('reasoning that is more than the completion, with no total, is beside it', () => {
  const usage = { prompt_tokens: 1, completion_tokens: 10, completion_tokens_details: { reasoning_tokens: 190 } };
  expect(readUsageObject(usage).tokens.completion_tokens).toBe(200);
});

test('fields that are unknown, and null, zero or empty, do no harm', () => {
  const usage = { ...chat, input_tokens: 0, new_tokens: 0, new_details: { a: null, b: [] }, estimated: false };
  expect(readUsageObject(usage).tokens).toMatchObject({ prompt_tokens: 100, completion_tokens: 10 });
});

// biome-ignore format: a table
test.each([
  [{ ...chat, mystery_tokens: 5 }, 'mystery_tokens', /not understood/],
  [{ ...chat, constructor: 5 }, 'constructor', /not understood/],
  [{ ...chat, prompt_tokens_details: { audio_tokens: 5 } }, 'prompt_tokens_details.audio_tokens', /price of its own/],
  [{ ...chat, completion_tokens_details: { image_tokens: 5 } }, 'completion_tokens_details.image_tokens', /price of its own/],
  [{ ...gemini, promptTokensDetails: [{ modality: 'AUDIO', tokenCount: 5 }] }, 'promptTokensDetails.0.tokenCount', /price of its own/],
  [{ ...messages, server_tool_use: { web_search_requests: 2 } }, 'server_tool_use.web_search_requests', /as a meter/],
  [{ ...messages, iterations: [{ type: 'compaction', input_tokens: 9 }] }, 'iterations.0.input_tokens', /not understood/],
  [{ ...messages, input_tokens_details: { cache_write_tokens_details: { ttl_12h_tokens: 9 } } }, 'input_tokens_details.cache_write_tokens_details.ttl_12h_tokens', /not understood/],
  [{ ...chat, total_tokens: 300 }, 'total_tokens', /add up to 110/],
  [{ ...chat, total_tokens: 100 }, 'total_tokens', /add up to 110/],
  [{ ...chat, reasoning_tokens: 50 }, 'reasoning_tokens', /total does not add it/],
  [{ ...chat, total_tokens: null, reasoning_tokens: 5 }, 'reasoning_tokens', /Add total_tokens/],
  [{ ...chat, total_tokens: null, cache_read_input_tokens: 5 }, 'cache_read_input_tokens', /Add total_tokens/],
  [{ ...chat, cached_tokens: 101 }, 'cached_tokens', /more than the prompt's/],
  [{ ...chat, prompt_cache_hit_tokens: 60, prompt_cache_miss_tokens: 60 }, 'prompt_cache_miss_tokens', /do not add up/],
  [{ ...messages, cache_creation: { ephemeral_1h_input_tokens: 5 } }, 'cache_creation.ephemeral_1h_input_tokens', /more than all writes/],
  [{ ...chat, input_tokens: 7 }, 'input_tokens', /disagrees with prompt_tokens/],
  [{ ...chat, ...messages, total_tokens: 220 }, 'total_tokens', /add up to 110/],
  [{ ...chat, prompt_tokens: -1 }, 'prompt_tokens', /whole number/],
  [{ ...chat, prompt_tokens: 1.5 }, 'prompt_tokens', /whole number/],
  [{ ...chat, prompt_tokens: '100' }, 'prompt_tokens', /whole number/],
  [{ ...messages, service_tier: ['batch', 'standard'] }, 'service_tier', /one word/],
  [{ ...messages, input_tokens: 1e9, cache_read_input_tokens: 1 }, '', /Split it/],
  [{ id: 'chatcmpl-1', usage: chat }, 'usage', /whole response/],
  [{ prompt_tokens: 100 }, '', /no count of completion/],
  [{}, '', /no count of prompt/],
  [[chat], '', /must be an object/],
])('%j is refused by its field', (usage, field, cause) => {
  const { refusal } = readUsageObject(usage);
  expect([refusal.path.join('.'), refusal.message]).toEqual([field, expect.stringMatching(cause)]);
});

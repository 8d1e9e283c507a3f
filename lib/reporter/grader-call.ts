import * as z from 'zod';
import { gradersSchema } from '../core/events/work-fields.ts';
import { accepted } from './refusal.ts';

const LONG_CONTEXT_TOKENS = 200_000;
const STANDARD_TIERS = ['auto', 'default', 'standard', 'on_demand'];
const WHOLE_RESPONSES = ['chat.completion', 'response', 'message'];

/** An entry of an event's `graders`, as it is sent. */
export type GraderEntry = z.input<typeof gradersSchema>[number];

/** A provider's response, or a chunk of one. Its usage object goes to billing as it is, and is read there. */
export interface GraderResponse {
  id?: string | undefined;
  model?: string | undefined;
  usage?: object | null | undefined;
  service_tier?: string | null | undefined;
  /** Gemini's names for the same. */
  responseId?: string | undefined;
  modelVersion?: string | undefined;
  usageMetadata?: object | undefined;
}

export interface CallOptions {
  /** Which grader it is, for the customer's breakdown. */
  name?: string | undefined;
  /** In place of the response's own, or where it has none, as with Bedrock. */
  model?: string | undefined;
  /** What else bears on its price. */
  dimensions?: Record<string, string> | undefined;
  /** A call with more prompt tokens gets `"context": "long"`. 200,000 unless given. */
  longContextTokens?: number | undefined;
}

export interface GraderCall {
  entry: GraderEntry;
  /** The same for all chunks of a streamed call. Undefined where the response has no id. */
  stream: string | undefined;
  isWhole: boolean;
}

const listSchema = z.object({ graders: gradersSchema });

/** Throws where billing would refuse the entry. */
export function checkedEntry(entry: GraderEntry, call: string): { prompt_tokens: number } {
  return accepted(listSchema, { graders: [entry] }, call).graders[0] as { prompt_tokens: number };
}

/** Finds in a response what a sum would lose. */
export function readCall(response: GraderResponse, options: CallOptions): GraderCall {
  const { name, longContextTokens = LONG_CONTEXT_TOKENS } = options;
  const { id, responseId, service_tier, serviceTier, object, type, ...fields } = Object(response);
  const usage = withoutNulls(fields.usage ?? fields.usageMetadata);
  if (!usage) {
    throw new TypeError(
      'addUsage: the response has no usage. Pass the whole response. A chat stream has usage only in its last chunk, with stream_options.include_usage.',
    );
  }
  if (type === 'message_delta') {
    throw new TypeError(
      "addUsage: a message_delta does not say which call it belongs to. Pass the stream's final message.",
    );
  }
  const entry = {
    model: options.model ?? fields.model ?? fields.modelVersion,
    name,
    usage,
    dimensions: options.dimensions,
  };
  const { prompt_tokens } = checkedEntry(entry, 'addUsage');
  const tier = service_tier ?? serviceTier?.type ?? usage.service_tier;
  const dimensions = {
    ...(tier && !STANDARD_TIERS.includes(tier) && { service_tier: tier }),
    ...(prompt_tokens > longContextTokens && { context: 'long' }),
    ...options.dimensions,
  };
  // Some servers draw `id` from a few hundred values, so the prompt's size helps to tell their calls apart.
  const stream = responseId ?? (id && `${id} ${prompt_tokens}`);
  return {
    entry: { ...entry, dimensions: Object.keys(dimensions).length > 0 ? dimensions : undefined },
    stream: stream ? `${entry.model}\n${name}\n${stream}` : undefined,
    isWhole: WHOLE_RESPONSES.includes(object ?? type),
  };
}

/** A copy. */
export function withoutNulls<Value>(value: Value): Value {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(withoutNulls) as Value;
  const copy: Record<string, unknown> = {};
  for (const [field, inner] of Object.entries(value)) if (inner != null) copy[field] = withoutNulls(inner);
  return copy as Value;
}

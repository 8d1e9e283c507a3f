/*
 * What each field of a provider's usage object means, from the types in the providers' SDKs. Names are in snake_case,
 * whatever the SDK's own. An item of a list stands under its modality, lifetime or type, as in
 * `cache_details.1h.input_tokens`.
 */

/** The spellings of each count. An object may have several of one, if they agree. */
export const COUNTS = {
  prompt: ['prompt_tokens', 'input_tokens', 'prompt_token_count', 'total_input_tokens'],
  completion: [
    'completion_tokens',
    'output_tokens',
    'candidates_token_count',
    'response_token_count',
    'total_output_tokens',
  ],
  total: ['total_tokens', 'total_token_count'],
  /** OpenAI and its like, DeepSeek, Gemini, xAI, Together and Mistral count these among the prompt's. */
  readInside: [
    'prompt_tokens_details.cached_tokens',
    'prompt_token_details.cached_tokens',
    'input_tokens_details.cached_tokens',
    'input_token_details.cached_tokens',
    'input_token_details.cache_read',
    'prompt_cache_hit_tokens',
    'cached_content_token_count',
    'total_cached_tokens',
    'cached_prompt_text_tokens',
    'cached_tokens',
    'num_cached_tokens',
  ],
  writeInside: [
    'prompt_tokens_details.cache_write_tokens',
    'prompt_tokens_details.cache_creation_tokens',
    'input_tokens_details.cache_write_tokens',
    'input_token_details.cache_creation',
  ],
  /** Anthropic and Bedrock count these beside the prompt's. A gateway may keep the names and move the tokens in. */
  readBeside: ['cache_read_input_tokens', 'cache_read_input_token_count'],
  writeBeside: ['cache_creation_input_tokens', 'cache_write_input_tokens', 'cache_write_input_token_count'],
  writeShort: [
    'cache_creation.ephemeral_5m_input_tokens',
    'prompt_tokens_details.cache_creation_token_details.ephemeral_5m_input_tokens',
    'input_tokens_details.cache_write_tokens_details.ttl_30m_tokens',
    'cache_details.5m.input_tokens',
  ],
  writeHour: [
    'cache_creation.ephemeral_1h_input_tokens',
    'prompt_tokens_details.cache_creation_token_details.ephemeral_1h_input_tokens',
    'cache_details.1h.input_tokens',
  ],
  /** DeepSeek's: the prompt less the cache's hits. */
  miss: ['prompt_cache_miss_tokens'],
  /** Gemini's: results of tools, which are billed as prompt and counted beside it. */
  toolPrompt: ['tool_use_prompt_token_count', 'total_tool_use_tokens'],
  /** Among the completion's at OpenAI and Anthropic, and beside them in xAI's chat. */
  reasoningDetail: [
    'completion_tokens_details.reasoning_tokens',
    'output_tokens_details.reasoning_tokens',
    'output_tokens_details.thinking_tokens',
    'output_token_details.reasoning',
  ],
  /** Among the completion's at SGLang and Together, and beside them in xAI's gRPC. */
  reasoning: ['reasoning_tokens'],
  /** Gemini's, beside the completion's. */
  thoughts: ['thoughts_token_count', 'total_thought_tokens'],
} as const;
export type CountName = keyof typeof COUNTS;

/** Anthropic's other counts leave out the tokens that it spent on compacting a long prompt. */
export const COMPACTION = 'iterations.compaction.';

/** Where Vertex AI's OpenAI-compatible endpoint puts Gemini's own fields. */
export const GOOGLE_EXTRAS = 'extra_properties.google.';

/** Fields that say how a call was priced, each with the dimension that it sets. */
export const DIMENSION_FIELDS = new Map([
  ['service_tier', 'service_tier'],
  ['service_tier.type', 'service_tier'],
  ['traffic_type', 'service_tier'],
  ['speed', 'speed'],
  ['inference_geo', 'inference_geo'],
]);

/** Values of those fields that mean the plain price. */
export const PLAIN = /^(|standard|default|auto|on_demand|global|not_available|(\w+_)?unspecified)$/;

/** How the items of a list name what they count. */
export const ITEM_LABELS = ['modality', 'ttl', 'type'];

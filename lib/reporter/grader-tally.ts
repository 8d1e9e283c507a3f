import * as z from 'zod';
import { type GraderReport, gradersSchema } from '../core/events/work-fields.ts';
import { accepted } from './refusal.ts';

const tokens = z.int().min(0, 'must not be negative');
const details = z.object({ cached_tokens: tokens.nullish() }).nullish();

const chatSchema = z.object({
  model: z.string(),
  usage: z.object({ prompt_tokens: tokens, completion_tokens: tokens, prompt_tokens_details: details }),
});
const responsesSchema = z.object({
  model: z.string(),
  usage: z.object({
    input_tokens: tokens,
    output_tokens: tokens,
    input_tokens_details: details,
    cache_read_input_tokens: z
      .null("is not OpenAI's, and input_tokens may leave those tokens out. Use addGraders for this grader")
      .optional(),
  }),
});
const listSchema = z.object({ graders: gradersSchema });

/** A chat completion or a response of OpenAI's API, or anything with its `model` and `usage`. */
export interface GraderResponse {
  model: string;
  usage?: z.input<typeof chatSchema>['usage'] | z.input<typeof responsesSchema>['usage'] | null | undefined;
}

/** In both forms, cached tokens are already among the prompt's, and reasoning tokens among the completion's. */
export function graderReportOf(response: GraderResponse, name: string | undefined): GraderReport {
  if (!response?.usage) {
    throw new TypeError(
      'addUsage: the response has no usage. Pass the whole response. A chat stream has usage only in its last chunk, with stream_options.include_usage.',
    );
  }
  if ('input_tokens' in response.usage && !('prompt_tokens' in response.usage)) {
    const { model, usage } = accepted(responsesSchema, response, 'addUsage');
    const cached_tokens = usage.input_tokens_details?.cached_tokens ?? 0;
    return { model, name, prompt_tokens: usage.input_tokens, cached_tokens, completion_tokens: usage.output_tokens };
  }
  const { model, usage } = accepted(chatSchema, response, 'addUsage');
  const cached_tokens = usage.prompt_tokens_details?.cached_tokens ?? 0;
  return { model, name, prompt_tokens: usage.prompt_tokens, cached_tokens, completion_tokens: usage.completion_tokens };
}

/** `tally` with `more` added: one entry for each model and name. Throws where no report could hold the result. */
export function tallied(tally: readonly GraderReport[], more: readonly GraderReport[], call: string): GraderReport[] {
  const checked = more.flatMap((report) => accepted(listSchema, { graders: [report] }, call).graders);
  const named = merged([...tally, ...checked]);
  if (gradersSchema.safeParse(named).success) return named;
  // Names only explain a bill. Where there are too many for one report, they go and the tokens stay.
  return accepted(listSchema, { graders: merged(named.map(({ name: _, ...entry }) => entry)) }, call).graders;
}

function merged(entries: readonly GraderReport[]): GraderReport[] {
  return [...Map.groupBy(entries, ({ model, name }) => `${model}\n${name ?? ''}`).values()].map((same) => {
    const sum = (field: `${string}_tokens` & keyof GraderReport) =>
      same.reduce((total, entry) => total + (entry[field] ?? 0), 0);
    const counts = {
      prompt_tokens: sum('prompt_tokens'),
      cached_tokens: sum('cached_tokens'),
      completion_tokens: sum('completion_tokens'),
    };
    return { ...(same[0] as GraderReport), ...counts };
  });
}

import * as z from 'zod';
import { type GraderReport, gradersSchema } from '../core/events/fields.ts';
import { sumWork } from '../core/metering/usage.ts';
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
  const sums = new Map(tally.map((entry) => [keyOf(entry), entry]));
  for (const report of more) {
    const [entry] = accepted(listSchema, { graders: [report] }, call).graders as [GraderReport];
    const known = sums.get(keyOf(entry));
    const [sum] = sumWork([{ duration_ms: 0, graders: known ? [known, entry] : [entry] }]).graders as [GraderReport];
    sums.set(keyOf(entry), { ...sum, name: entry.name });
  }
  const named = [...sums.values()];
  if (gradersSchema.safeParse(named).success) return named;
  // Names only explain a bill. Where there are too many for one report, they go and the tokens stay.
  return accepted(listSchema, { graders: sumWork([{ duration_ms: 0, graders: named }]).graders }, call).graders;
}

function keyOf({ model, name }: GraderReport): string {
  return `${model}\n${name ?? ''}`;
}

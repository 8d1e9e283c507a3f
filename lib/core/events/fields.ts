import * as z from 'zod';
import { DAY_MS } from '../time.ts';
import { grouped } from '../wording.ts';

export const MAX_ATTEMPT = 10 ** 13;
export const MAX_STEP = 100_000;
const MAX_DURATION_MS = 7 * DAY_MS;
const MAX_TOKENS = 10 ** 9;
export const MAX_GRADERS = 16;

/** `null` for an optional field means that it is absent. */
export function optional<T extends z.ZodType>(schema: T) {
  return schema
    .nullable()
    .transform((value) => value ?? undefined)
    .optional();
}

export function wholeNumber(least: number, most: number) {
  const error = `must be a whole number from ${grouped(least)} to ${grouped(most)}`;
  return z.int({ error, abort: true }).min(least, error).max(most, error);
}

const ID_RULE = 'must be 1 to 128 letters, digits, ".", "_", ":" or "-", starting with a letter or digit';
export const idSchema = z.string(ID_RULE).regex(/^[A-Za-z0-9][A-Za-z0-9._:-]{0,127}$/, ID_RULE);

const NAME_RULE = 'must be 1 to 256 characters, none of them a control character';
export const nameSchema = z.string(NAME_RULE).regex(/^[^\p{Cc}\p{Cs}]{1,256}$/u, NAME_RULE);

export const attemptSchema = wholeNumber(1, MAX_ATTEMPT);

export const positionSchema = z.strictObject({ attempt: attemptSchema, step: wholeNumber(0, MAX_STEP) });

const DURATION_RULE = 'must be a number of milliseconds from 0 to 7 days';
export const durationSchema = z
  .number(DURATION_RULE)
  .min(0, DURATION_RULE)
  .max(MAX_DURATION_MS, DURATION_RULE)
  .overwrite((ms) => Math.floor(ms) + 0);

const tokenCount = wholeNumber(0, MAX_TOKENS);

const graderSchema = z
  .strictObject({
    model: nameSchema,
    prompt_tokens: tokenCount,
    completion_tokens: tokenCount,
    cached_tokens: optional(tokenCount),
    name: optional(nameSchema),
  })
  .check(({ value, issues }) => {
    if ((value.cached_tokens ?? 0) <= value.prompt_tokens) return;
    const message = `is more than prompt_tokens (${value.prompt_tokens}). Prompt tokens include the cached ones`;
    issues.push({ code: 'custom', path: ['cached_tokens'], input: value.cached_tokens, message });
  });
export type GraderReport = z.output<typeof graderSchema>;

export const gradersSchema = z.array(graderSchema).max(MAX_GRADERS, `has more than ${MAX_GRADERS} entries`);

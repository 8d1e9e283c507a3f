import * as z from 'zod';
import { DAY_MS } from '../time.ts';
import { grouped } from '../wording.ts';

export const MAX_ATTEMPT = 10 ** 13;
export const MAX_STEP = 100_000;
/** High enough for a Unix time in milliseconds, so that there is always a higher revision to send. */
export const MAX_REVISION = 10 ** 13;
const MAX_DURATION_MS = 7 * DAY_MS;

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

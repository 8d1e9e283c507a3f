import * as z from 'zod';

export const money = z.string().regex(/^-?\d+\.\d\d$/);
export const position = z.object({ attempt: z.int(), step: z.int() });
export const stepRanges = z.array(z.object({ attempt: z.int(), first: z.int(), last: z.int() }));
export const tokens = { prompt_tokens: z.int(), cached_tokens: z.int(), completion_tokens: z.int() };

/** All three are null where there is no basis. */
export const moneyRange = { total: money.nullable(), low: money.nullable(), high: money.nullable() };

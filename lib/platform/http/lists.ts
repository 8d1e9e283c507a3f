import * as z from 'zod';
import { type ApiError, badParameter } from './errors.ts';
import type { Listed } from './listed.ts';

const LIMIT_RULE = 'must be a whole number from 1 to 100';
const AFTER_RULE = 'must be the id of an object in this list';

/** The query parameters of every list. */
export const paging = {
  after: z
    .string()
    .regex(/^[!-}]{1,300}$/, AFTER_RULE)
    .optional()
    .describe('The id of the last object on the page before'),
  limit: z
    .string()
    .regex(/^(100|[1-9]\d?)$/, LIMIT_RULE)
    .transform(Number)
    .default(20)
    .meta({ type: 'integer', pattern: undefined, minimum: 1, maximum: 100, description: '20 by default' }),
};

export interface List<Entry> {
  object: 'list';
  data: Entry[];
  has_more: boolean;
}

export function listSchema<Entry extends z.ZodType>(entry: Entry) {
  return z.object({ object: z.literal('list'), data: z.array(entry), has_more: z.boolean() });
}

/** Give it one entry more than `limit`, where there is one. */
export function listOf<Entry>(entries: readonly Entry[], limit: number): List<Entry> {
  return { object: 'list', data: entries.slice(0, limit), has_more: entries.length > limit };
}

/** One page of a list that is all in memory. */
export function pageOf<Entry, Shown>(
  { entries, idOf, isShown, show }: Listed<Entry, Shown>,
  { after, limit }: { after?: string | undefined; limit: number },
): List<Shown> {
  const start = after === undefined ? 0 : entries.findIndex((entry) => idOf(entry) === after) + 1;
  if (after !== undefined && start === 0) throw badCursor(after);
  const rest = entries.slice(start);
  const page = listOf(isShown ? rest.filter(isShown) : rest, limit);
  return { ...page, data: page.data.map(show) };
}

/** A page of `entries` from just after the one whose id is `after`, and one entry more where there is one. */
export async function takeAfter<Entry extends { id: string }>(
  entries: AsyncIterable<Entry> | Iterable<Entry>,
  { after, limit }: { after?: string | undefined; limit: number },
): Promise<Entry[]> {
  const page: Entry[] = [];
  let isPast = after === undefined;
  for await (const entry of entries) {
    if (!isPast) isPast = entry.id === after;
    else if (page.push(entry) > limit) break;
  }
  if (after !== undefined && !isPast) throw badCursor(after);
  return page;
}

export function badCursor(after: string, param = 'after'): ApiError {
  return badParameter(param, `${param} (${JSON.stringify(after)}) ${AFTER_RULE}.`);
}

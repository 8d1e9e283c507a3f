import type { List } from '../../../platform/http/lists.ts';
import { type Query, withQuery } from './address.ts';
import { signOut, storedKey } from './session.ts';

/** API Gateway gives up after 30 seconds. */
const PATIENCE_MS = 35_000;
const LARGEST_PAGE = 100;

export class RequestFailed extends Error {
  /** 0 where no answer came. */
  readonly status: number;
  /** The field at fault, where the API names one. */
  readonly param: string | null;

  constructor(message: string, status = 0, param: string | null = null) {
    super(message);
    this.status = status;
    this.param = param;
  }
}

/** A path under `/v1` whose interpolated parts are ids. */
export function path(parts: TemplateStringsArray, ...ids: string[]): string {
  return String.raw(parts, ...ids.map(encodeURIComponent));
}

export async function request(target: string, body?: object): Promise<Response> {
  const key = storedKey();
  const response = await fetch(`v1${target}`, {
    headers: { authorization: `Bearer ${encodeURI(key ?? '')}`, ...(body && { 'content-type': 'application/json' }) },
    signal: AbortSignal.timeout(PATIENCE_MS),
    ...(body && { method: 'POST', body: JSON.stringify(body) }),
  }).catch(() => {
    throw new RequestFailed('The billing service could not be reached. Check your connection.');
  });
  if (response.ok) return response;

  const { error } = await response.json().catch(() => ({}));
  const message = error?.message ?? `The billing service answered with status ${response.status}. Try again.`;
  if (response.status === 401 && key === storedKey()) signOut(message);
  throw new RequestFailed(message, response.status, error?.param);
}

export async function get<Result>(target: string, query?: Query): Promise<Result> {
  return (await request(withQuery(target, query))).json();
}

export async function post<Result>(target: string, body: object = {}): Promise<Result> {
  return (await request(target, body)).json();
}

/** A list's entries from `query.after` on, over as many pages as it takes. */
export async function getEntries<Entry extends { id: string }>(
  target: string,
  query: Query = {},
  most = Infinity,
): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (let hasMore = true; hasMore && entries.length < most; ) {
    const limit = Math.min(LARGEST_PAGE, most - entries.length);
    const page = await get<List<Entry>>(target, { ...query, after: entries.at(-1)?.id ?? query.after, limit });
    entries.push(...page.data);
    hasMore = page.has_more;
  }
  return entries;
}

import type { List } from '../../../platform/http/lists.ts';
import { type Query, withQuery } from './address.ts';
import { dropKey, storedKey } from './session.ts';
import { signal } from './signals.ts';

/** API Gateway gives up after 30 seconds. */
const PATIENCE_MS = 35_000;
const LARGEST_PAGE = 100;
export const NO_ANSWER = 0;

export class RequestFailed extends Error {
  readonly status: number;
  /** The field at fault, where the API names one. */
  readonly param: string | null;
  readonly code: string | null;

  constructor(message: string, status: number, param: string | null = null, code: string | null = null) {
    super(message);
    this.status = status;
    this.param = param;
    this.code = code;
  }
}

/** A path under `/v1` whose interpolated parts are ids. */
export function path(parts: TemplateStringsArray, ...ids: string[]): string {
  return String.raw(parts, ...ids.map(encodeURIComponent));
}

/** A `body` that is text is sent as it is. */
export async function request(target: string, method = 'GET', body?: object | string): Promise<Response> {
  const key = storedKey();
  const response = await fetch(`v1${target}`, {
    method,
    headers: { authorization: `Bearer ${encodeURI(key ?? '')}`, ...(body && { 'content-type': 'application/json' }) },
    body: typeof body === 'object' ? JSON.stringify(body) : (body ?? null),
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => {
    throw new RequestFailed('The billing service could not be reached. Check your connection.', NO_ANSWER);
  });
  signal('reached');
  if (response.ok) return response;

  const { error } = await response.json().catch(() => ({}));
  const message = error?.message ?? `The billing service answered with status ${response.status}. Try again.`;
  if (response.status === 401 && key === storedKey()) dropKey(message);
  throw new RequestFailed(message, response.status, error?.param, error?.code);
}

export async function get<Result>(target: string, query?: Query): Promise<Result> {
  return (await request(withQuery(target, query))).json();
}

/** Undefined where there is no such thing. */
export function find<Result>(target: string): Promise<Result | undefined> {
  return get<Result>(target).catch((error: RequestFailed) => {
    if (error.status !== 404) throw error;
    return undefined;
  });
}

/** A POST that changes nothing, such as an estimate or a dry run. */
export async function ask<Result>(target: string, body: object): Promise<Result> {
  return (await request(target, 'POST', body)).json();
}

/** Everything on the page is read again afterwards. */
async function change<Result>(target: string, method: string, body?: object | string): Promise<Result> {
  return (await request(target, method, body).finally(() => signal('changed'))).json();
}

export function post<Result>(target: string, body: object | string = {}): Promise<Result> {
  return change(target, 'POST', body);
}

export function remove(target: string): Promise<unknown> {
  return change(target, 'DELETE');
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

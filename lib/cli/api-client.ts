import { setTimeout } from 'node:timers/promises';
import type { List } from '../platform/http/lists.ts';
import { CommandError } from './exit.ts';

export type Query = Record<string, string | number | undefined>;

interface Paging {
  most?: number;
  onPage?: (entries: number) => void;
}

export type Api = ReturnType<typeof apiAt>;

const PAGE = 100;
/** API Gateway gives up after 30 s. */
const TIMEOUT_MS = 35_000;
/** A 429 was not acted on. These others may have been, so only a request that changes nothing is repeated. */
const PASSING_FAILURES = [500, 502, 503, 504];
const RETRY_AFTER_MS = [250, 1000, 3000];

export function apiAt(baseUrl: string, key: string) {
  async function request(method: string, path: string, query: Query = {}, body?: unknown): Promise<Response> {
    const url = new URL(baseUrl + path);
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, `${value}`);
    for (let tries = 0; ; tries++) {
      const response = await fetch(url, {
        method,
        headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
        body: body === undefined ? null : JSON.stringify(body),
        redirect: 'error',
        signal: AbortSignal.timeout(TIMEOUT_MS),
      }).catch((error: Error) => {
        const { message, code } = (error.cause ?? error) as NodeJS.ErrnoException;
        throw new CommandError(`${baseUrl} does not answer (${message || code}). Is it running, and is that its URL?`);
      });
      if (response.ok) return response;
      const failure = await failureOf(response, baseUrl);
      const isPassing = response.status === 429 || (method === 'GET' && PASSING_FAILURES.includes(response.status));
      if (!isPassing || tries === RETRY_AFTER_MS.length) throw failure;
      await setTimeout(RETRY_AFTER_MS[tries]);
    }
  }

  async function json<Result>(...call: Parameters<typeof request>): Promise<Result> {
    const response = await request(...call);
    if (!response.headers.get('content-type')?.includes('json')) throw notOurApi(baseUrl, response);
    return (await response.json()) as Result;
  }

  return {
    request,
    get: <Result>(path: string, query?: Query) => json<Result>('GET', path, query),
    post: <Result>(path: string, body?: unknown) => json<Result>('POST', path, {}, body),
    /** A list's first `most` entries, from as many pages as that takes. */
    async list<Entry extends { id: string }>(
      path: string,
      query: Query = {},
      { most = Infinity, onPage }: Paging = {},
    ) {
      const data: Entry[] = [];
      for (;;) {
        const limit = Math.min(PAGE, most - data.length);
        const page = await json<List<Entry>>('GET', path, { ...query, limit, after: data.at(-1)?.id ?? query.after });
        data.push(...page.data);
        onPage?.(page.data.length);
        if (!page.has_more || page.data.length === 0 || data.length >= most) return { ...page, data };
      }
    },
  };
}

/** A path with its ids escaped: at`/billing/keys/${id}`. */
export function at(parts: TemplateStringsArray, ...ids: string[]): string {
  const unusable = ids.find((id) => /^\.{0,2}$/.test(id));
  if (unusable !== undefined) throw new CommandError(`${JSON.stringify(unusable)} is not an id.`);
  return String.raw(parts, ...ids.map(encodeURIComponent));
}

async function failureOf(response: Response, baseUrl: string): Promise<CommandError> {
  const { error } = Object(await response.json().catch(() => undefined));
  return typeof error?.message === 'string' ? new CommandError(error.message) : notOurApi(baseUrl, response);
}

function notOurApi(baseUrl: string, { status }: Response): CommandError {
  return new CommandError(`${baseUrl} answered with HTTP ${status}, and not as rft-billing's API does.`);
}

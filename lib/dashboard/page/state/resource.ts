import { useEffect, useState } from 'preact/hooks';
import type { List } from '../../../platform/http/lists.ts';
import { type Query, withQuery } from './address.ts';
import { get, type RequestFailed } from './api.ts';

const RETRY_MS = 5000;

export interface Resource<Data> {
  /** Kept when a later refresh fails. */
  data: Data | undefined;
  error: RequestFailed | undefined;
  reload(): void;
}

interface Refresh {
  /** Ask again this long after each answer, while the tab is in view. */
  everyMs?: number | undefined;
  /** Ask again when this changes. */
  version?: string;
}

interface Answer<Data> {
  target: string;
  /** The version and the reload that it answers. */
  edition: string;
  data?: Data | undefined;
  error?: RequestFailed;
}

/** The answer to a GET. A null `target` asks nothing. */
export function useResource<Data>(
  target: string | null,
  { everyMs, version = '' }: Refresh = {},
  load: (target: string) => Promise<Data> = get,
): Resource<Data> {
  const [answer, setAnswer] = useState<Answer<Data>>();
  const [reloads, setReloads] = useState(0);
  const reload = (): void => setReloads((last) => last + 1);
  const edition = `${reloads} ${version}`;
  const current = answer?.target === target ? answer : undefined;
  const isUpToDate = current?.edition === edition;

  // A newer edition waits for the request under way: one that changes faster than answers come must not starve the page.
  useEffect(() => {
    if (target === null || isUpToDate) return;
    let isWanted = true;
    load(target).then(
      (data) => isWanted && setAnswer({ target, edition, data }),
      (error) => isWanted && setAnswer({ target, edition, data: current?.data, error }),
    );
    return () => {
      isWanted = false;
    };
  }, [target, isUpToDate, current]);

  const waitMs = current?.error && isPassing(current.error) ? RETRY_MS : everyMs;
  useEffect(() => (waitMs && isUpToDate ? whenInView(reload, waitMs) : undefined), [waitMs, isUpToDate, current]);

  return { data: current?.data, error: current?.error, reload };
}

/** Whether asking again could help. */
export function isPassing({ status }: RequestFailed): boolean {
  return status === 0 || status === 429 || status >= 500;
}

function whenInView(run: () => void, afterMs: number): () => void {
  const runIfInView = (): unknown => document.hidden || run();
  const timer = setTimeout(runIfInView, afterMs);
  document.addEventListener('visibilitychange', runIfInView);
  return () => {
    clearTimeout(timer);
    document.removeEventListener('visibilitychange', runIfInView);
  };
}

export interface Pages<Entry> extends Resource<List<Entry>> {
  /** From 1. */
  number: number;
  next(cursor: string): void;
  previous(): void;
}

/** A list, a page at a time, so that a refresh costs one request however far the reader has gone. */
export function usePages<Entry>(target: string, query: Query, refresh?: Refresh): Pages<Entry> {
  const list = withQuery(target, query);
  const [trail, setTrail] = useState({ list, cursors: [] as string[] });
  const cursors = trail.list === list ? trail.cursors : [];
  return {
    ...useResource<List<Entry>>(withQuery(target, { ...query, after: cursors.at(-1) }), refresh),
    number: cursors.length + 1,
    next: (cursor) => setTrail({ list, cursors: [...cursors, cursor] }),
    previous: () => setTrail({ list, cursors: cursors.slice(0, -1) }),
  };
}

/*
 * `Promise.all` and `pMap` reject at the first failure, while their other tasks still run. Lambda freezes those tasks
 * when the handler returns, and lets them go on during a later invocation. So tasks that write or send use these.
 */
import pMap, { pMapIterable } from 'p-map';

type Items<Item> = Iterable<Item> | AsyncIterable<Item>;
type Task<Item, Result> = (item: Item) => Promise<Result>;

/** Like `Promise.all`, but a failure is thrown only once every task has ended. */
export async function allToTheirEnd<Tasks extends readonly unknown[] | []>(tasks: Tasks) {
  await Promise.allSettled(tasks);
  return Promise.all(tasks);
}

/** Like `pMap`, it begins no task after a failure. It throws that failure once the tasks under way have ended. */
export async function mapToTheirEnd<Item, Result>(
  items: Items<Item>,
  task: Task<Item, Result>,
  options: { concurrency: number },
): Promise<Result[]> {
  const underWay = new Set<Promise<Result>>();
  try {
    return await pMap(items, tracked(task, underWay), options);
  } finally {
    await Promise.allSettled(underWay);
  }
}

/** Like `pMapIterable`. It also waits for the tasks under way when its reader stops early, as at the end of a page. */
export async function* streamToTheirEnd<Item, Result>(
  items: Items<Item>,
  task: Task<Item, Result>,
  options: { concurrency: number },
) {
  const underWay = new Set<Promise<Result>>();
  try {
    yield* pMapIterable(items, tracked(task, underWay), options);
  } finally {
    await Promise.allSettled(underWay);
  }
}

function tracked<Item, Result>(task: Task<Item, Result>, underWay: Set<Promise<Result>>): Task<Item, Result> {
  return (item) => {
    const running = task(item).finally(() => underWay.delete(running));
    underWay.add(running);
    return running;
  };
}

import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { allToTheirEnd, mapToTheirEnd, streamToTheirEnd } from '../../lib/platform/to-their-end.ts';

const FAILURE = new Error('The queue is down');
const AT_ONCE = { concurrency: 2 };

/** The task "fails" fails at once, "quick" ends at once, and any other ends after a turn of the event loop. */
function tasks() {
  const ended = [];
  async function task(name) {
    if (name === 'fails') throw FAILURE;
    if (name !== 'quick') await setImmediate();
    ended.push(name);
    return name;
  }
  return { task, ended };
}

const streamed = (names, task) => Array.fromAsync(streamToTheirEnd(names, task, AT_ONCE));

test.each([
  ['allToTheirEnd', (names, task) => allToTheirEnd(names.map(task))],
  ['mapToTheirEnd', (names, task) => mapToTheirEnd(names, task, AT_ONCE)],
  ['streamToTheirEnd', streamed],
])('%s keeps the order of results, and throws a failure as it is once the other tasks have ended', async (_, run) => {
  expect(await run(['slow', 'quick'], tasks().task)).toEqual(['slow', 'quick']);
  const { task, ended } = tasks();
  await expect(run(['fails', 'slow'], task)).rejects.toBe(FAILURE);
  expect(ended).toEqual(['slow']);
});

test('no task begins after a failure', async () => {
  const { task, ended } = tasks();
  await expect(mapToTheirEnd(['fails', 'slow', 'quick'], task, AT_ONCE)).rejects.toBe(FAILURE);
  expect(ended).toEqual(['slow']);
});

test('a reader that stops early leaves no task running', async () => {
  const { task, ended } = tasks();
  for await (const _ of streamToTheirEnd(['quick', 'slow'], task, AT_ONCE)) break;
  expect(ended).toEqual(['quick', 'slow']);
});

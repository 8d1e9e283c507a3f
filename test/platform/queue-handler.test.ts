import { expect, test } from 'vitest';
import { MINUTE_MS } from '../../lib/core/time.ts';
import { queueHandler } from '../../lib/platform/queues/queue-handler.ts';
import { inMemorySystem, sqsEvent } from '../support/in-memory.ts';

test.each([
  [3, 16, [1]],
  [3, 14, []],
  [2, 16, []],
])(
  'a message received %i times in %i minutes is published as overdue before its work begins: %j',
  async (receives, minutes, expected) => {
    const { services, counts } = inMemorySystem();
    const published = [];
    services.metrics.flush = () => published.push(counts.MessagesOverdue);
    const event = sqsEvent([{}], receives);
    event.Records[0].attributes.SentTimestamp = String(Date.now() - minutes * MINUTE_MS);
    let publishedFirst: number[] | undefined;
    const plan = () => {
      publishedFirst = [...published];
      return [];
    };
    await queueHandler(services, 'events', plan)(event, { getRemainingTimeInMillis: () => 60_000 });
    expect(publishedFirst).toEqual(expected);
  },
);

import { setTimeout } from 'node:timers/promises';
import { GetQueueAttributesCommand } from '@aws-sdk/client-sqs';
import { counted } from '../../../core/wording.ts';
import { awsFailure } from '../../aws/client.ts';
import { sqsClientFor } from '../../aws/queue.ts';
import type { Target } from '../../target.ts';
import { type Finding, NEEDS_STACK } from './finding.ts';

/** A consumer that polls takes a command at once. Receiving one to see its age would hide it from that consumer. */
const TIME_TO_TAKE_MS = 3000;

async function waitingIn(QueueUrl: string): Promise<number> {
  const { Attributes } = await sqsClientFor(QueueUrl)
    .send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['ApproximateNumberOfMessages'] }))
    .catch(awsFailure(`Queue ${QueueUrl} could not be read`));
  return Number(Attributes?.ApproximateNumberOfMessages);
}

export async function checkDeadLetters({ dead_letter_urls }: Target): Promise<Finding> {
  if (!dead_letter_urls) return NEEDS_STACK;
  const queues = await Promise.all(
    Object.entries(dead_letter_urls).map(async ([queue, url]) => ({ queue, count: await waitingIn(url) })),
  );
  const failing = queues.filter(({ count }) => count > 0);
  if (failing.length === 0) return { status: 'ok', found: 'There are none.' };
  const names = failing.map(({ queue }) => queue);
  const caution = names.includes('commands') ? ' Read the commands first: an old pause would stop a job today.' : '';
  return {
    status: 'fault',
    found: `${failing.map(({ queue, count }) => `${count} of ${queue}`).join(', ')}. Each expires 14 days after it was sent.`,
    cure: `Mend the cause, which the logs give, and run: rft-billing redrive ${names.join(' ')}.${caution}`,
  };
}

export async function checkCommands({ queue_urls }: Target): Promise<Finding> {
  const url = queue_urls?.commands;
  if (!url) return NEEDS_STACK;
  const before = await waitingIn(url);
  const after = before > 0 ? await setTimeout(TIME_TO_TAKE_MS).then(() => waitingIn(url)) : 0;
  if (after === 0) return { status: 'ok', found: 'None waits in the queue.' };
  if (after < before) return { status: 'ok', found: `They are being taken, with ${after} left.` };
  return {
    status: 'fault',
    found: `Nothing is taking the ${counted(after, 'command')} in the queue, so jobs that should stop may go on spending.`,
    cure: `Have the platform receive from ${url}, with the rights of grantConsumeCommands.`,
  };
}

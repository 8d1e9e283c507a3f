import { counted } from '../../core/wording.ts';
import { readLogFiles } from '../../input/log-files.ts';
import { awsFailure } from '../aws/client.ts';
import { sqsClientFor } from '../aws/queue.ts';
import { CommandError, type ExitCode, exitFor } from '../exit.ts';
import { withProgress } from '../progress.ts';
import { reportRefused } from '../refusals.ts';
import { sendEvents } from '../send-events.ts';
import { type TargetOptions, targetOf } from '../target.ts';
import { show } from '../terminal.ts';

/** Reads as `bill` does, so the earlier line wins a conflict in whatever order the queue delivers. */
export async function send(files: string[], options: TargetOptions): Promise<ExitCode> {
  const queueUrl = (await targetOf(options)).queue_urls?.events;
  if (!queueUrl) throw new CommandError('Name the queue with --stack, --queue-url or RFT_BILLING_QUEUE_URL.');
  const client = sqsClientFor(queueUrl);
  const texts: string[] = [];
  const { log, refused } = await readLogFiles(files, (source) => texts.push(JSON.stringify(source)));
  const result = { sent: texts.length, jobs: log.size, refused };
  log.clear();

  await withProgress('events', texts.length, (advance) => sendEvents(client, queueUrl, texts, advance)).catch(
    awsFailure(`Not every event was sent to ${queueUrl}. Sending them all again is safe. The cause`),
  );
  await show(options, result, () => `Sent ${counted(result.sent, 'event')} of ${counted(result.jobs, 'job')}.`);
  if (!options.json) reportRefused(refused, 'not sent');
  return exitFor(refused.length);
}

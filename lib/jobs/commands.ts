import type { Command } from '../core/events/command.ts';
import { limitReached } from '../core/settlement/spend-limit.ts';
import type { Status } from '../core/settlement/status.ts';
import { isActive } from '../core/settlement/status.ts';
import type { Services } from '../platform/services.ts';
import { commandId } from './command-id.ts';
import type { JobView } from './read.ts';

const ALLOWED: Record<Command['command'], { in(status: Status): boolean; rule: string }> = {
  pause: { in: isActive, rule: 'Only a job that is running, or about to, can be paused' },
  resume: { in: (status) => status === 'paused', rule: 'Only a paused job can be resumed' },
  cancel: { in: (status) => isActive(status) || status === 'paused', rule: 'A job that has ended cannot be cancelled' },
};

/** Why a command makes no sense for a job with this status, if it makes none. */
export function refusalOf(command: Command['command'], status: Status): string | undefined {
  return ALLOWED[command].in(status) ? undefined : `${ALLOWED[command].rule}, and this job's status is ${status}.`;
}

/** Why the job's own spend limit keeps it from training on, if it does. */
export function ownLimitReached({ job, log, settlement, billing }: JobView): string | undefined {
  const limit = job.billing.spend_limit;
  return limit === null ? undefined : limitReached(log, settlement.prices, billing, limit);
}

/** Each request gets an id of its own: a customer who asks again, because nothing happened, must be heard again. */
export async function sendCommand(services: Services, jobId: string, command: Command['command']): Promise<void> {
  const id = commandId(jobId, command, services.now(), services.random());
  await services.queues.send('commands', { id, command, job_id: jobId, reason: 'customer' } satisfies Command);
  services.log.info('Sent a command', { job_id: jobId, command_id: id, command });
}

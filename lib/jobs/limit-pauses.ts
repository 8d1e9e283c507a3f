import { limitReached, mayBeTraining } from '../core/settlement/spend-limit.ts';
import { commandId } from './command-id.ts';
import type { JobView } from './read.ts';
import { spendLimitOf } from './read.ts';
import type { OutboxMessage } from './store/job-record.ts';

export type LimitPause = Extract<OutboxMessage, { kind: 'limit_pause' }>;

/** A project's monthly limit that has been reached. */
export interface ProjectLimit {
  amount: string;
  month: string;
}

/** The pause commands that are due and have not gone out: one for each attempt and limit. */
export function limitPauses(
  { record, log, settlement, billing }: Omit<JobView, 'job'>,
  projectLimit: ProjectLimit | undefined,
): LimitPause[] {
  const projectId = log.created?.project_id;
  if (!projectId || !mayBeTraining(billing)) return [];
  const pause = (scope: LimitPause['scope'], limit: string, month?: string): LimitPause => {
    const id = commandId(record.jobId, log.order.at(-1)?.number ?? 0, scope, limit, month);
    return {
      kind: 'limit_pause',
      command: { id, command: 'pause', job_id: record.jobId, reason: 'spend_limit' },
      projectId,
      limit,
      scope,
    };
  };
  const own = spendLimitOf(record, log);
  return [
    ...(own !== null && limitReached(log, settlement.prices, billing, own) ? [pause('job', own)] : []),
    ...(projectLimit && billing.status !== 'queued' && billing.status !== 'validating_files'
      ? [pause('project', projectLimit.amount, projectLimit.month)]
      : []),
  ].filter(({ command }) => !record.limitPauses.includes(command.id));
}

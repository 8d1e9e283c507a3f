import type { Facts } from '../core/events/job-log.ts';
import { frontierOf } from '../core/lineage/reports.ts';
import type { JobPrices } from '../core/pricing/job-prices.ts';
import { limitReached } from '../core/settlement/spend-limit.ts';
import { isActive, type Standing } from '../core/settlement/standing.ts';
import { commandId } from './command-id.ts';
import { spendLimitOf } from './read.ts';
import type { JobRecord, OutboxMessage } from './store/records.ts';

export type LimitPause = Extract<OutboxMessage, { kind: 'limit_pause' }>;

/** A project's monthly limit that has been reached. */
export interface ProjectLimit {
  amount: string;
  month: string;
}

/** The pause commands that are due and have not gone out: one for each attempt and limit. */
export function limitPauses(
  record: JobRecord,
  facts: Facts,
  prices: JobPrices | null,
  standing: Standing,
  projectLimit: ProjectLimit | undefined,
): LimitPause[] {
  const projectId = facts.created?.project_id;
  if (!projectId || !isActive(standing.status)) return [];
  const pause = (scope: LimitPause['scope'], limit: string, month?: string): LimitPause => {
    const id = commandId(record.jobId, frontierOf(facts)?.attempt ?? 0, scope, limit, month);
    return {
      kind: 'limit_pause',
      command: { id, command: 'pause', job_id: record.jobId, reason: 'spend_limit' },
      projectId,
      limit,
      scope,
    };
  };
  const own = spendLimitOf(record, facts);
  return [
    ...(own !== null && limitReached(facts, prices, standing, own) ? [pause('job', own)] : []),
    ...(projectLimit && standing.status === 'running'
      ? [pause('project', projectLimit.amount, projectLimit.month)]
      : []),
  ].filter(({ command }) => !record.limitPauses.includes(command.id));
}

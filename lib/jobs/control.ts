import { toPicodollars } from '../core/money/money.ts';
import type { BudgetRefusal } from '../core/spending/grant.ts';
import { amountOf, limitOf, thresholdsOf, thresholdsReached } from '../core/spending/limits.ts';
import { mayBeTraining } from '../core/spending/need.ts';
import type { Webhook } from '../integrations/webhooks/notify.ts';
import type { Services } from '../platform/services.ts';
import type { Alert } from '../reservations/alerts.ts';
import { alertWebhook, passedBudget } from '../reservations/alerts.ts';
import type { Assessment, Occasion } from './assessment.ts';
import {
  asReported,
  ignoredCommand,
  isPending,
  newRequest,
  pausedByOf,
  pendingCommand,
  resentIfDue,
  stepsSince,
  whyNotAllowed,
} from './commands.ts';
import type { Finding } from './findings.ts';
import type { Ask, BudgetGrant } from './reservation.ts';
import { askBudgets, jobLimitsOf } from './reservation.ts';
import type { OutboxMessage, Requested } from './store/job-record.ts';

/** What a job's budgets and commands put in its next record. */
export interface Control {
  grant: BudgetGrant | undefined;
  requested: Requested | undefined;
  alerted: string[];
  outbox: OutboxMessage[];
  findings: Finding[];
  /** Why the customer's command was not taken. */
  declined: string | BudgetRefusal | undefined;
}

const SCOPES = { job_limit: 'job', project_limit: 'project', customer_limit: 'customer', balance: 'balance' } as const;
const MOST_ALERTS_KEPT = 20;

/** Decides whether the job may train on, and what the platform and the job's owner are to be told. */
export async function control(
  services: Services,
  job: Assessment,
  recordVersion: number,
  occasion: Occasion,
): Promise<Control> {
  const { record, log, billing } = job;
  const before = asReported(record.requested, job);
  const notAllowed = occasion.command && whyNotAllowed(occasion.command, billing.status, before);
  const command = notAllowed || isPending(before, occasion.command) ? undefined : occasion.command;
  const isCustomersPause = occasion.command === 'pause' && !notAllowed;
  const pausedBy = isCustomersPause ? 'customer' : pausedByOf(before, log, billing.status);
  // A budget's pause that the customer asks for too is not sent again, but a larger budget no longer withdraws it.
  const standing = isCustomersPause && before && before.pausedBy !== pausedBy ? { ...before, pausedBy } : before;
  let requested = command ? newRequest(job, command, pausedBy) : standing;

  const isBudgetsPause = isPending(requested, 'pause') && pausedBy !== 'customer';
  const ask = {
    ...intentOf(job, requested, command, isBudgetsPause && occasion.reconsiders === true),
    pausedBy,
    recalledBy: occasion.recalledBy,
  };
  const grant = await askBudgets(services, job, recordVersion, ask);
  const refusal = grant?.refusal;
  const outbox: OutboxMessage[] = [];
  if (refusal && command === 'resume') requested = before;
  else if (refusal && !isBudgetsPause) {
    requested = newRequest(job, 'pause', refusal.kind);
    outbox.push({ kind: 'webhook', ...limitWebhook(job, requested, refusal) });
  } else if (requested && isBudgetsPause && !refusal && ask.intent === 'run')
    requested = { ...requested, state: 'withdrawn' };

  if (isPending(requested) && requested === before) requested = resentIfDue(requested, job);
  const toSend = requested?.id === record.requested?.id ? null : pendingCommand({ jobId: record.jobId, requested });
  if (toSend) outbox.unshift({ kind: 'command', command: toSend });
  const ignored = isPending(requested) ? ignoredCommand(requested, job) : undefined;
  const own = ownLimitNews(job, grant);
  return {
    grant,
    requested,
    alerted: own.alerted,
    outbox: [...outbox, ...own.outbox],
    findings: [...(ignored ? [ignored] : []), ...own.findings],
    declined: notAllowed ?? (command === 'resume' ? refusal : undefined),
  };
}

function intentOf(
  { log, billing }: Assessment,
  requested: Requested | undefined,
  command: Occasion['command'],
  reconsiders: boolean,
): Pick<Ask, 'intent' | 'stepsLeft'> {
  if (command === 'resume') return { intent: 'resume', stepsLeft: 2 };
  if (isPending(requested, 'resume')) return { intent: 'run', stepsLeft: 2 };
  if (!mayBeTraining(billing)) return { intent: 'stopped', stepsLeft: 0 };
  if (!isPending(requested) || reconsiders) return { intent: 'run', stepsLeft: 2 };
  // Once the step that was under way has been reported, there should be no other. After one more, there may be any number.
  return { intent: 'stopping', stepsLeft: stepsSince(requested, log) === 1 ? 0 : 1 };
}

function ownerOf({ log, settlement }: Assessment): Alert['owner'] {
  return { job_id: log.jobId, project_id: log.created?.project_id ?? null, customer_id: settlement.customerId };
}

function limitWebhook(job: Assessment, { id }: Requested, { kind, limit }: BudgetRefusal): Webhook {
  // A project's endpoint gets this too, and its customer's own figures are not a project's to see.
  const amount = kind === 'job_limit' || kind === 'project_limit' ? amountOf(limit, job.billing.currency) : null;
  return {
    type: 'spend_limit.reached',
    data: { object: 'billing.spend_limit_reached', id, ...ownerOf(job), scope: SCOPES[kind], limit: amount },
  };
}

/** The warnings that the job's own limit has reached, and its flag if it was passed. A pool gives its own. */
function ownLimitNews(
  job: Assessment,
  grant: BudgetGrant | undefined,
): Pick<Control, 'alerted' | 'outbox' | 'findings'> {
  const {
    record,
    log,
    billing: { currency },
  } = job;
  const limits = jobLimitsOf(record, log);
  const amount = limitOf(limits);
  if (amount === null || !grant) return { alerted: record.alerted, outbox: [], findings: [] };
  const [limit, { spent }] = [toPicodollars(amount), grant.need];
  const isUsedUp = grant.refusal?.kind === 'job_limit' && grant.need.isKnown;
  const due = thresholdsReached(thresholdsOf(limit, limits.alertPercents), spent, limit, isUsedUp).filter(
    ({ key }) => !record.alerted.includes(key),
  );
  return {
    alerted: [...record.alerted, ...due.map(({ key }) => key)].slice(-MOST_ALERTS_KEPT),
    outbox: due.map((threshold) => ({
      kind: 'webhook',
      ...alertWebhook({ kind: 'job_limit', owner: ownerOf(job), threshold, limit, spent }, currency),
    })),
    findings:
      spent > limit
        ? [{ kind: 'over_budget', code: 'job_limit', ...passedBudget('job_limit', limit, spent, currency) }]
        : [],
  };
}

import type { SQSRecord } from 'aws-lambda';
import { rejectEvent } from '../attention/items.ts';
import { idSchema } from '../core/events/fields.ts';
import { differingFields, revisionOf } from '../core/events/identity.ts';
import type { JobEvent } from '../core/events/schema.ts';
import { readEventKey } from '../input/event-key.ts';
import { type Refusal, readMessage } from '../input/message.ts';
import { type Task, timesReceived } from '../platform/queues/queue-handler.ts';
import type { Services } from '../platform/services.ts';
import { followUp } from './follow-up.ts';
import { readRevisions, storeEvents } from './store/events.ts';

interface Delivery {
  event: JobEvent;
  /** The event as it was sent. */
  source: unknown;
  message: SQSRecord;
}

const TOO_LATE =
  'Conflict: job.created cannot be corrected after the first charge. Make up any difference with a credit.';

/** One task for each job in the batch, and one for each thing that is refused. */
export function planIngest(services: Services, messages: readonly SQSRecord[]): Task[] {
  const deliveries: Delivery[] = [];
  const tasks: Task[] = [];
  for (const message of messages) {
    const { events, refusals } = readMessage(message.body);
    deliveries.push(...events.map((reading) => ({ ...reading, message })));
    for (const refusal of refusals) {
      tasks.push({
        messages: [message],
        fields: { message_id: message.messageId },
        run: () => refuse(services, refusal),
      });
    }
  }
  for (const [jobId, own] of Map.groupBy(deliveries, ({ event }) => event.job_id)) {
    const carriers = [...new Set(own.map(({ message }) => message))];
    tasks.push({ messages: carriers, fields: { job_id: jobId }, run: () => ingestJob(services, jobId, own) });
  }
  return tasks;
}

async function ingestJob(services: Services, jobId: string, deliveries: readonly Delivery[]): Promise<void> {
  const stored = await storeEvents(services.table, jobId, deliveries);
  services.metrics.count('EventsStored', stored.filter(({ outcome }) => outcome === 'new').length);
  for (const each of stored) if (each.outcome === 'conflict') await rejectConflict(services, each, each.reason);

  const taken = stored.filter(({ outcome }) => outcome !== 'conflict');
  if (taken.length === 0) return;
  const arrivals = taken.map(({ event, outcome, message }) => ({
    event,
    wasStored: outcome === 'repeat',
    isRedelivered: timesReceived(message) > 1,
  }));
  const { createdRevision } = (await followUp(services, jobId, arrivals)).account;

  // Only the record can say whether a correction beat the first charge, so it is stored first and judged after.
  for (const each of taken) {
    if (each.event.type !== 'job.created' || revisionOf(each.event) <= (createdRevision ?? Infinity)) continue;
    const standing = (await readRevisions(services.table, each.event)).find(
      (event) => revisionOf(event) === createdRevision,
    );
    if (standing && differingFields(standing, each.event).length === 0) continue;
    await rejectConflict(services, each, TOO_LATE);
  }
}

async function rejectConflict(services: Services, { event, source }: Delivery, reason: string): Promise<void> {
  const key = reason === TOO_LATE ? undefined : readEventKey(source);
  const mendedBy = key && { event: key, revision: revisionOf(event) + 1 };
  const item = { kind: 'conflict', jobId: event.job_id, reason, since: services.now(), mendedBy } as const;
  await rejectEvent(services.table, item, JSON.stringify(source));
  services.log.warn('An event is in conflict', { job_id: event.job_id, reason });
  services.metrics.count('EventsInConflict');
}

async function refuse({ table, log, metrics, now }: Services, { text, reason, source }: Refusal): Promise<void> {
  const { job_id, revision } = Object(source);
  const jobId = idSchema.safeParse(job_id).data ?? null;
  const key = readEventKey(source);
  const stored = key ? (await readRevisions(table, key)).map(revisionOf) : [];
  const meant = Number.isInteger(revision) || typeof revision === 'string' ? Number.parseInt(revision, 10) || 0 : 0;
  const mendedBy = key && { event: key, revision: Math.max(meant, ...stored.map((each) => each + 1)) };
  await rejectEvent(table, { kind: 'refused', jobId, reason, since: now(), mendedBy }, text);
  log.warn('An event was refused', { job_id: jobId, reason });
  metrics.count('EventsRefused');
}

import { enrolCustomer } from '../accounts/ledger/enrolment.ts';
import { postForInvoicing } from '../accounts/ledger/post.ts';
import { notify, notifyOperator } from '../notifications/webhooks/notify.ts';
import type { Services } from '../platform/services.ts';
import { allToTheirEnd, mapToTheirEnd } from '../platform/to-their-end.ts';
import type { Occasion } from './assessment.ts';
import { billsGraders } from './assessment.ts';
import { announceJobItem } from './attention/announce.ts';
import { storeCharge } from './store/charges.ts';
import type { JobRecord, OutboxMessage, StoredRecord } from './store/job-record.ts';
import { outboxCharges } from './store/job-record.ts';
import { writeRecord } from './store/records.ts';

const MESSAGES_AT_ONCE = 8;

/**
 * Carries out what a record's last commit named. Each message has a fixed id, so doing it twice does no harm. If a long
 * outbox fails part of the way, what was delivered leaves the stored record. Otherwise it might never get through a table that is throttled.
 */
export async function drainOutbox(services: Services, stored: StoredRecord, { by }: Occasion): Promise<void> {
  const record = stored.data;
  const { customerId, schedule, state, outbox } = record;
  // A job's project is settled by its first charge, and can change with any commit before that.
  const mayBeNew = outboxCharges(record).some(({ sequence }) => sequence === 1);
  if (customerId !== null && (mayBeNew || (schedule.check === 'pending' && state.chargeCount === 0)))
    await enrolCustomer(services, customerId);
  const others = outbox.filter(({ kind }) => kind !== 'bill_graders');
  const left = new Set(outbox);
  const send = (message: OutboxMessage): Promise<boolean> =>
    deliver(services, message, record).then(() => left.delete(message));
  try {
    await mapToTheirEnd(others, send, { concurrency: MESSAGES_AT_ONCE });
  } catch (error) {
    if (outbox.length > MESSAGES_AT_ONCE && left.size < outbox.length)
      await writeRecord(services.table, { ...record, outbox: [...left] }, stored.version);
    throw error;
  }
  // Last, and never by whoever will bill them anyway: while another message keeps failing, each retry would send one more.
  if (others.length < outbox.length && !billsGraders(by))
    await services.queues.send('graders', { job_id: record.jobId });
}

async function deliver(services: Services, message: OutboxMessage, record: JobRecord): Promise<void> {
  const { queues } = services;
  switch (message.kind) {
    case 'charge':
      await allToTheirEnd([
        storeCharge(services.table, message.charge),
        postForInvoicing(services, message.charge, outboxCharges(record)),
      ]);
      return notify(services, 'charge.created', message.charge);
    case 'command':
      await queues.send('commands', message.command);
      return notifyOperator(services, 'job.command', message.command);
    case 'attention':
      return announceJobItem(services, record, message.item, message.serial);
    case 'webhook':
      return notify(services, message.type, message.data);
  }
}

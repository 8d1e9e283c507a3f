import type { Command } from '../../core/events/command.ts';
import type { Summary } from '../../core/events/job-log.ts';
import type { Position } from '../../core/lineage/position.ts';
import { type Format1Prices, upgradePrices } from '../../core/pricing/job-prices.ts';
import type { Account } from '../../core/settlement/account.ts';
import { type Charge, type Format1Line, upgradeLines } from '../../core/settlement/charge.ts';
import {
  amendDocument,
  documentItem,
  readDocument,
  type Versioned,
  writeDocument,
} from '../../platform/table/documents.ts';
import { attentionIndex, dueIndex, jobListIndexes } from '../../platform/table/indexes.ts';
import { jobPartition } from '../../platform/table/sort-keys.ts';
import type { Key, Table } from '../../platform/table/table.ts';

/** What must follow a commit. It is named in that commit, and cleared only once it is done. */
export type OutboxMessage =
  | { kind: 'charge'; charge: Charge }
  | { kind: 'bill_graders' }
  | { kind: 'limit_pause'; command: Command; projectId: string; limit: string; scope: 'job' | 'project' };

/** Something about a job that an operator should see. It is the same notice while its kind and code are. */
export interface Notice {
  kind: 'waiting' | 'held' | 'silent' | 'gave_up' | 'mismatch' | 'suspect';
  code: string;
  reason: string;
  since: number;
  dismissed?: true;
}

/** Which ordinary events make it worth settling again. */
export interface Watch {
  /** Keys of missing facts. */
  awaits: string[];
  /** Work at or before this position bears on a charge that has been made, or held. */
  paidUpTo: Position | null;
  /** Much of a long job's path is still on its way, and adding it up again for each late report would be wasted. */
  scattered: boolean;
  /** Any step may change what the record says: it may reach a limit, end a pause, move a cancellation's head or be unpriced. */
  eachStep: boolean;
}

/** A job's progress record: all that is kept of it besides its facts and its charges. An ordinary step does not write it. */
export interface JobRecord {
  jobId: string;
  projectId: string | null;
  /** `job.created`'s time or, until that arrives, when the job was first heard of. */
  createdAt: number;
  account: Account;
  /** False once all is billed. */
  open: boolean;
  /** The grader function has been asked to run, and has not. */
  gradersDue: boolean;
  /** Set through the API, and then it replaces `job.created`'s. Null is no limit. */
  spendLimit?: string | null;
  /** The ids of the latest pause commands sent for a limit. */
  limitPauses: string[];
  notices: Notice[];
  watch: Watch;
  outbox: OutboxMessage[];
  /**
   * `pending`: written, and not yet compared with facts read after the write. `stale`: a fact may have landed that
   * bears on it, and reconciliation will look.
   */
  check: 'done' | 'pending' | 'stale';
  /** Oldest first, none after `fence`. */
  summaries: Summary[];
  /** Whoever stores a report at or before this position must write the record, so a summary up to here is safe to make. */
  fence: Position | null;
  /** The highest step known when this was written. */
  frontier: Position | null;
  /** The time of the latest phase, which a read after a summary does not see. */
  lastPhaseAt: number;
  audited: boolean;
  /** When reconciliation should next look. 0 is at once, and null never. */
  dueAt: number | null;
}

export type StoredRecord = Versioned<JobRecord>;

/** The charges that a record has committed, and that may not be stored or in the ledger yet. */
export function outboxCharges({ outbox }: JobRecord): Charge[] {
  return outbox.flatMap((message) => (message.kind === 'charge' ? [message.charge] : []));
}

function recordKey(jobId: string): Key {
  return { pk: jobPartition(jobId), sk: 'record' };
}

function indexesOf(record: JobRecord): Record<string, string> {
  const needsAttention = record.notices.some((notice) => !notice.dismissed);
  return {
    ...jobListIndexes(record),
    ...(record.dueAt !== null && dueIndex(record.jobId, record.dueAt)),
    ...(needsAttention && attentionIndex(record.jobId)),
  };
}

type Format1Record = Omit<JobRecord, 'account'> & {
  account: Omit<Account, 'prices' | 'lines'> & { prices: Format1Prices | null; lines: Format1Line[] };
};

/** Summaries are made again from the events. */
function upgrade({ account, ...record }: Format1Record): JobRecord {
  const prices = account.prices && upgradePrices(account.prices);
  return { ...record, summaries: [], account: { ...account, prices, lines: upgradeLines(account.lines) } };
}

export function readRecord(table: Table, jobId: string): Promise<StoredRecord | undefined> {
  return readDocument(table, recordKey(jobId), upgrade);
}

/** False if the record is no longer at `version`. */
export function writeRecord(table: Table, record: JobRecord, version: number): Promise<boolean> {
  return writeDocument(table, documentItem(recordKey(record.jobId), record, indexesOf(record)), version);
}

/** Changes a record that exists, without looking at the facts. Where `change` gives undefined, nothing is written. */
export function amendRecord(
  table: Table,
  jobId: string,
  change: (record: JobRecord) => JobRecord | undefined,
): Promise<JobRecord | undefined> {
  return amendDocument<JobRecord>(table, recordKey(jobId), (record) => record && change(record), indexesOf, upgrade);
}

import { crc32 } from 'node:zlib';

/** Sorts after every character that an id or a key holds. */
export const LAST = '~';

/** Index partitions that would hold every job are split this many ways. Part of the stored format. */
const SHARDS = 16;

/** So that numbers sort as text. */
export function padded(number: number, digits: number): string {
  return String(number).padStart(digits, '0');
}

export function startingWith(prefix: string): [string, string] {
  return [prefix, prefix + LAST];
}

export function shardOf(name: string, id: string): string {
  return `${name}#${crc32(id) % SHARDS}`;
}

export function allShards(name: string): string[] {
  return Array.from({ length: SHARDS }, (_, shard) => `${name}#${shard}`);
}

const JOB = 'job#';

export function jobPartition(jobId: string): string {
  return JOB + jobId;
}

/** Undefined for a partition that is not a job's. */
export function jobIdOf(partition: string): string | undefined {
  return partition.startsWith(JOB) ? partition.slice(JOB.length) : undefined;
}

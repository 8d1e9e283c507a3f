import type { Command } from '../core/events/command.ts';
import type { EventInput } from '../core/events/schema.ts';
import { Attempt, type AttemptStart, type Stopped } from './attempt.ts';
import type { Channel, Fields } from './channel.ts';
import { positionIn, type SavedPosition } from './saved-position.ts';

/** `checkpoint` is the position stored with the latest good checkpoint, or null if there is none. */
type AtCheckpoint<Type extends EventInput['type']> = Omit<Fields<Type>, 'checkpoint'> & {
  checkpoint: SavedPosition | null;
};

/** A stack trace must not push a failure over the size limit of an event. */
const LONGEST_ERROR = 4000;

/** One job's events. A worker calls `startAttempt`, and the orchestrator the rest. A bad event throws and is not sent. */
export class JobReporter {
  readonly #channel: Channel;

  constructor(channel: Channel) {
    this.#channel = channel;
  }

  /** What billing last said is pending. Reading it never waits. */
  get command(): Command | null {
    const { commands } = this.#channel.outlet.transport;
    if (!commands)
      throw new TypeError('command: a reporter that sends to the queue gets no receipts. Use readCommands.');
    return commands.pendingFor(this.#channel.jobId);
  }

  startAttempt(start: AttemptStart): Attempt {
    return new Attempt(this.#channel, start);
  }

  created(fields: Fields<'job.created'>): void {
    this.#report('job.created', fields);
  }

  phaseStarted(phase: Fields<'phase.started'>['phase']): void {
    this.#report('phase.started', { phase });
  }

  /** For a crash. Stopping a worker on request is not a failure. */
  attemptFailed(fields: AtCheckpoint<'attempt.failed'>): void {
    const checkpoint = positionIn(this.#channel.jobId, fields.checkpoint, 'attemptFailed', 'checkpoint');
    this.#report('attempt.failed', { ...fields, checkpoint, error: clipped(fields.error) });
  }

  paused(fields: AtCheckpoint<'job.paused'>): void {
    const checkpoint = positionIn(this.#channel.jobId, fields.checkpoint, 'paused', 'checkpoint');
    this.#report('job.paused', { ...fields, checkpoint });
  }

  resumed(fields: Fields<'job.resumed'> = {}): void {
    this.#report('job.resumed', fields);
  }

  succeeded(fields: AtCheckpoint<'job.succeeded'>): void {
    const checkpoint = positionIn(this.#channel.jobId, fields.checkpoint, 'succeeded', 'checkpoint');
    if (!checkpoint) throw new TypeError(`succeeded: checkpoint must be a position in job ${this.#channel.jobId}.`);
    this.#end('job.succeeded', { ...fields, checkpoint });
  }

  failed(fields: AtCheckpoint<'job.failed'>): void {
    const checkpoint = positionIn(this.#channel.jobId, fields.checkpoint, 'failed', 'checkpoint');
    this.#end('job.failed', { ...fields, checkpoint, error: clipped(fields.error) });
  }

  /** Takes what the worker's `attempt.stop()` gave, or nothing if no worker was training. */
  cancelled(stopped: Partial<Stopped> = {}): void {
    const reached = positionIn(this.#channel.jobId, stopped.reached ?? null, 'cancelled', 'reached');
    this.#end('job.cancelled', { ...stopped, reached });
  }

  #end: Channel['report'] = (type, fields) => {
    this.#report(type, fields);
    this.#channel.outlet.transport.commands?.stopPolling(this.#channel.jobId);
  };

  /** Nothing could make up for a lost one of these, so each goes to the disk at once. */
  #report: Channel['report'] = (type, fields) => {
    this.#channel.report(type, fields);
    this.#channel.outlet.spill.sync();
  };
}

function clipped(error: Fields<'job.failed'>['error']): Fields<'job.failed'>['error'] {
  if (typeof error?.message !== 'string') return error;
  return { code: error.code, message: error.message.slice(0, LONGEST_ERROR) };
}

import type { Command } from '../core/events/command.ts';
import type { EventInput } from '../core/events/schema.ts';
import { SECOND_MS } from '../core/time.ts';
import { Attempt, type AttemptStart, type Stopped } from './attempt.ts';
import type { Channel, Fields } from './channel.ts';
import { positionIn, type SavedPosition } from './saved-position.ts';
import type { PendingCommands } from './transport.ts';

/** `checkpoint` is the position stored with the latest good checkpoint, or null if there is none. */
type AtCheckpoint<Type extends EventInput['type']> = Omit<Fields<Type>, 'checkpoint'> & {
  checkpoint: SavedPosition | null;
};

/** A stack trace must not push a failure over the size limit of an event. */
const LONGEST_ERROR = 4000;
const ANSWER_WAIT_MS = 5 * SECOND_MS;

/** One job's events. A worker calls `startAttempt`, and the orchestrator the rest. A bad event throws and is not sent. */
export class JobReporter {
  readonly #channel: Channel;

  constructor(channel: Channel) {
    this.#channel = channel;
  }

  /** What billing last said is pending. Reading it never waits. While it keeps being read, a quiet job is polled. */
  get command(): Command | null {
    return this.#commands('command').pendingFor(this.#channel.jobId, this.#channel.outlet.clock.monotonic());
  }

  /**
   * Sends what has been reported, and waits for billing's answer. Call it between `startAttempt` and the first step, and
   * do not train after a pause or a cancel. If billing does not answer in time, it gives what billing last said.
   */
  async askForCommand(timeoutMs = ANSWER_WAIT_MS): Promise<Command | null> {
    const commands = this.#commands('askForCommand');
    const deadline = performance.now() + timeoutMs;
    await this.#channel.outlet.sender.flush(timeoutMs);
    const leftMs = Math.floor(deadline - performance.now());
    // Another reporter on the same folder may have sent the start, and had its receipt.
    if (!this.command && leftMs > 0) await commands.poll(this.#channel.jobId, leftMs);
    return this.command;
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
    this.#report('job.succeeded', { ...fields, checkpoint });
  }

  failed(fields: AtCheckpoint<'job.failed'>): void {
    const checkpoint = positionIn(this.#channel.jobId, fields.checkpoint, 'failed', 'checkpoint');
    this.#report('job.failed', { ...fields, checkpoint, error: clipped(fields.error) });
  }

  /** Takes what the worker's `attempt.stop()` gave, or nothing if no worker was training. */
  cancelled(stopped: Partial<Stopped> = {}): void {
    const reached = positionIn(this.#channel.jobId, stopped.reached ?? null, 'cancelled', 'reached');
    this.#report('job.cancelled', { ...stopped, reached });
  }

  #commands(call: string): PendingCommands {
    const { commands } = this.#channel.outlet.transport;
    if (commands) return commands;
    throw new TypeError(`${call}: a reporter that sends to the queue gets no receipts. Use readCommands.`);
  }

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

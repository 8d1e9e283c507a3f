import type { EventInput } from '../core/events/schema.ts';
import { readEvent } from '../input/event.ts';
import type { Sender } from './sender.ts';
import type { Spill } from './spill.ts';
import type { Transport } from './transport.ts';
import type { Warn } from './warnings.ts';

export interface Clock {
  /** Milliseconds since 1970. Says when an attempt started, and when things happened before any attempt. */
  now(): number;
  /** Milliseconds on a clock that is never set. Says how much time has passed since. */
  monotonic(): number;
}

/** What the sender of an event must say of it. `time` is now, unless it is given. */
export type Fields<Type extends EventInput['type']> = Omit<
  Extract<EventInput, { type: Type }>,
  'type' | 'job_id' | 'time'
> & { time?: string | number | undefined };

interface Outlet {
  spill: Spill;
  sender: Sender;
  transport: Transport;
  clock: Clock;
  warn: Warn;
}

/** The way out for one job's events: each is stamped, validated and written down before it is sent. */
export class Channel {
  readonly jobId: string;
  readonly outlet: Outlet;
  #lastTime = 0;
  /** What to add to the monotonic clock to get the time, once an attempt has started. */
  #offsetMs: number | undefined;

  constructor(jobId: string, outlet: Outlet) {
    this.jobId = jobId;
    this.outlet = outlet;
  }

  /**
   * Reads the wall clock for an attempt's start. Until the next start, times come from the monotonic clock, so that
   * they agree with the durations even if the wall clock is set.
   */
  anchorTime(): number {
    this.#offsetMs = undefined;
    const monotonic = this.outlet.clock.monotonic();
    const time = this.nextTime();
    this.#offsetMs = time - monotonic;
    return time;
  }

  /** Later each time, so that a pause and its resume never share a time. */
  nextTime(): number {
    const { clock } = this.outlet;
    const now = this.#offsetMs === undefined ? clock.now() : clock.monotonic() + this.#offsetMs;
    this.#lastTime = Math.max(Math.floor(now), this.#lastTime + 1);
    return this.#lastTime;
  }

  report<Type extends EventInput['type']>(type: Type, fields: Fields<Type>): void {
    const time = fields.time ?? new Date(this.nextTime()).toISOString();
    const line = JSON.stringify({ ...fields, type, job_id: this.jobId, time });
    // What is judged is the text that billing will get.
    const { reason } = readEvent(JSON.parse(line));
    if (reason) throw new TypeError(`${type} of job ${this.jobId} was not sent: ${reason}`, { cause: line });
    this.outlet.spill.append(line);
    this.outlet.sender.sendSoon();
  }

  /** Makes all that was reported outlive this machine: billing has it, or else the disk does. */
  async secure(): Promise<void> {
    if (!(await this.outlet.sender.flushUnlessDown())) this.outlet.spill.sync();
  }
}

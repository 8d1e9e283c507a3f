import { setTimeout as sleep } from 'node:timers/promises';
import { SendMessageCommand, type SQSClient } from '@aws-sdk/client-sqs';
import { SECOND_MS } from '../core/time.ts';
import { packMessages } from '../input/packing.ts';
import type { Deliver, Spill } from './spill.ts';
import { causeOf, type Warn } from './warnings.ts';

/** Events this close together share a message. */
const LINGER_MS = 100;
const REQUEST_TIMEOUT_MS = 10 * SECOND_MS;
const FIRST_RETRY_MS = 200;
const LONGEST_RETRY_MS = 15 * SECOND_MS;
const CHECKPOINT_WAIT_MS = 2 * SECOND_MS;

/**
 * Empties the spill into the queue in the background. One message goes at a time and is tried until it is taken, so
 * no event leaves before those written ahead of it: a checkpoint never overtakes its steps.
 */
export class Sender {
  readonly #sqs: Pick<SQSClient, 'send'>;
  readonly #queueUrl: string;
  readonly #spill: Spill;
  readonly #warn: Warn;
  readonly #stopping = new AbortController();
  #waiting = new AbortController();
  #draining: Promise<void> | undefined;
  #failures = 0;
  #isDown = false;

  constructor(sqs: Pick<SQSClient, 'send'>, queueUrl: string, spill: Spill, warn: Warn) {
    this.#sqs = sqs;
    this.#queueUrl = queueUrl;
    this.#spill = spill;
    this.#warn = warn;
  }

  sendSoon(): void {
    if (this.#stopping.signal.aborted) this.#spill.leave();
    else this.#draining ??= this.#drain();
  }

  /** True once nothing waits, or false by `timeoutMs`. */
  async flush(timeoutMs: number): Promise<boolean> {
    if (this.#stopping.signal.aborted) return this.#spill.isEmpty();
    this.sendSoon();
    this.#failures = Math.min(this.#failures, 1);
    this.#waiting.abort();
    const done = new AbortController();
    const late = sleep(timeoutMs, false, { signal: done.signal }).catch(() => false);
    const drained = this.#draining?.then(() => this.#spill.isEmpty()) ?? true;
    return Promise.race([drained, late]).finally(() => done.abort());
  }

  /** A queue that is down costs training one short wait, and not one at each checkpoint. */
  async flushUnlessDown(): Promise<boolean> {
    if (this.#isDown) return false;
    this.#isDown = !(await this.flush(CHECKPOINT_WAIT_MS));
    return !this.#isDown;
  }

  stop(): void {
    this.#stopping.abort();
    this.#waiting.abort();
  }

  async #drain(): Promise<void> {
    await this.#wait(LINGER_MS, { ref: true });
    const { signal } = this.#stopping;
    while (!signal.aborted && this.#spill.hasDeliveries())
      await this.#spill.handOver(this.#deliver, signal).catch(() => {});
    this.#isDown = false;
    this.#draining = undefined;
  }

  #deliver: Deliver = async (lines) => {
    for await (const { body } of packMessages(lines)) {
      while (!(await this.#offer(body)));
      this.#failures = 0;
    }
  };

  async #offer(MessageBody: string): Promise<boolean> {
    this.#stopping.signal.throwIfAborted();
    const request = new AbortController();
    const abort = (): void => request.abort();
    const timer = setTimeout(abort, REQUEST_TIMEOUT_MS).unref();
    this.#stopping.signal.addEventListener('abort', abort);
    try {
      const command = new SendMessageCommand({ QueueUrl: this.#queueUrl, MessageBody });
      await this.#sqs.send(command, { abortSignal: request.signal });
      return true;
    } catch (error) {
      await this.#backOff(request.signal.aborted ? 'no answer' : error);
      return false;
    } finally {
      clearTimeout(timer);
      this.#stopping.signal.removeEventListener('abort', abort);
    }
  }

  async #backOff(error: unknown): Promise<void> {
    if (this.#stopping.signal.aborted) return;
    this.#isDown = true;
    if (this.#failures === 0) {
      this.#warn(`Cannot send to ${this.#queueUrl} (${causeOf(error)}). Events are kept, and will be tried again.`);
    }
    const longestMs = Math.min(FIRST_RETRY_MS * 2 ** this.#failures++, LONGEST_RETRY_MS);
    // The events are on disk, so a process that has finished need not stay for the queue.
    await this.#wait((longestMs * (1 + Math.random())) / 2, { ref: false });
  }

  /** A flush or a stop cuts it short. */
  async #wait(ms: number, { ref }: { ref: boolean }): Promise<void> {
    this.#waiting = new AbortController();
    await sleep(ms, undefined, { ref, signal: this.#waiting.signal }).catch(() => {});
  }
}

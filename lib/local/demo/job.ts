import { EventEmitter, once } from 'node:events';
import { MINUTE_MS } from '../../core/time.ts';
import type { Attempt, Command, JobReporter, Reporter, SavedPosition } from '../../reporter/index.ts';
import type { DemoClock } from './clock.ts';
import type { Unfinished } from './left-off.ts';
import { CHECKPOINT_INTERVAL, EVAL_INTERVAL, JOB_SETTINGS, PLANNED_STEPS, trainStep, validate } from './model.ts';

/** How long ago the first job was created: long enough for a crash, a restart and a third of its steps. */
export const HEAD_START_MS = 32 * MINUTE_MS;
const CRASH_AFTER_STEP = 142;
const RESTART_MS = 2 * MINUTE_MS;
const PHASES_MS = [
  ['validating_files', 12_000],
  ['dataset_safety', 8000],
  ['queued', 15_000],
  ['downloading', 10_000],
  ['rendering', 5000],
] as const;
const SAFETY_EVALUATION_MS = 15_000;
const OUT_OF_MEMORY = { code: 'worker_crashed', message: 'A worker ran out of GPU memory while sampling.' };
const PLATFORM_RESTARTED = { code: 'platform_restarted', message: 'The platform was restarted.' };

class Cancelled extends Error {}

/** The orchestrator and the worker of one simulated job. */
export class DemoJob {
  readonly id: string;
  readonly #job: JobReporter;
  readonly #clock: DemoClock;
  readonly #random: () => number;
  readonly #commands = new EventEmitter();
  /** What was last asked for. */
  #wanted: Command['command'] = 'resume';
  #checkpoint: SavedPosition | null = null;
  #attempt: Attempt | undefined;

  constructor(id: string, reporter: Reporter, clock: DemoClock, random: () => number) {
    this.id = id;
    this.#job = reporter.job(id);
    this.#clock = clock;
    this.#random = random;
  }

  obey(command: Command['command']): void {
    if (this.#wanted !== 'cancel') this.#wanted = command;
    this.#commands.emit('command');
  }

  run({ crashes }: { crashes: boolean }): Promise<void> {
    return this.#toItsEnd(async () => {
      this.#job.created(JOB_SETTINGS);
      for (const [phase, ms] of PHASES_MS) {
        this.#job.phaseStarted(phase);
        for (let waited = 0; waited < ms && this.#wanted !== 'pause'; waited += 1000) await this.#pass(1000);
        if (this.#wanted === 'pause') return;
      }
      if (crashes) await this.#crash();
    });
  }

  /** Takes up a job that an earlier run of the platform left. */
  carryOn({ isCreated, isPaused, crashedAttempt, checkpoint }: Unfinished): Promise<void> {
    this.#checkpoint = checkpoint;
    if (isPaused) this.#wanted = 'pause';
    return this.#toItsEnd(async () => {
      if (!isCreated) this.#job.created(JOB_SETTINGS);
      if (crashedAttempt) this.#job.attemptFailed({ attempt: crashedAttempt, checkpoint, error: PLATFORM_RESTARTED });
      if (isPaused) await this.#awaitResume();
    });
  }

  async #toItsEnd(begin: () => Promise<void>): Promise<void> {
    try {
      await begin();
      while (this.#step < PLANNED_STEPS) {
        if (this.#wanted === 'pause') {
          this.#job.paused({ checkpoint: this.#checkpoint });
          await this.#awaitResume();
        }
        await this.#train(PLANNED_STEPS);
        this.#attempt = undefined;
      }
      this.#job.phaseStarted('safety_evaluation');
      await this.#pass(SAFETY_EVALUATION_MS);
      this.#job.succeeded({ checkpoint: this.#checkpoint, fine_tuned_model: this.#modelName() });
    } catch (error) {
      if (!(error instanceof Cancelled)) throw error;
      this.#job.cancelled(this.#attempt?.stop());
    }
  }

  async #crash(): Promise<void> {
    const attempt = await this.#train(CRASH_AFTER_STEP);
    await this.#pass(3000);
    this.#attempt = undefined;
    this.#job.attemptFailed({ attempt: attempt.number, checkpoint: this.#checkpoint, error: OUT_OF_MEMORY });
    this.#job.phaseStarted('setup');
    await this.#pass(RESTART_MS);
  }

  /** One attempt, up to `lastStep` or a pause. */
  async #train(lastStep: number): Promise<Attempt> {
    const attempt = this.#job.startAttempt({ from: this.#checkpoint, rank: 0 });
    this.#attempt = attempt;
    const simulation = { pass: (ms: number) => this.#pass(ms), random: this.#random };
    let step = this.#step;
    try {
      if (step === 0) await attempt.validation((work) => validate(work, simulation));
      while (step < lastStep && this.#wanted !== 'pause') {
        await attempt.step((work) => trainStep(work, step + 1, simulation));
        if (++step % EVAL_INTERVAL === 0) await attempt.validation((work) => validate(work, simulation));
        if (step % CHECKPOINT_INTERVAL === 0) await this.#save(attempt, step);
      }
    } finally {
      // Neither a pause nor a shutdown in good order loses a finished step.
      if (this.#wanted === 'pause' || this.#clock.signal.aborted) await this.#save(attempt, step);
    }
    return attempt;
  }

  async #save(attempt: Attempt, step: number): Promise<void> {
    this.#checkpoint = await attempt.checkpoint(() => {}, `${this.#modelName()}:ckpt-step-${step}`);
  }

  async #awaitResume(): Promise<void> {
    while (this.#wanted === 'pause') await once(this.#commands, 'command', { signal: this.#clock.signal });
    this.#clock.catchUp();
    if (this.#wanted === 'cancel') throw new Cancelled();
    this.#job.resumed();
    await this.#pass(1000);
  }

  async #pass(ms: number): Promise<void> {
    await this.#clock.pass(ms);
    if (this.#wanted === 'cancel') throw new Cancelled();
  }

  /** The step of the latest checkpoint. */
  get #step(): number {
    return this.#checkpoint?.step ?? 0;
  }

  #modelName(): string {
    return `ft:${JOB_SETTINGS.model}:demo:${this.id}`;
  }
}

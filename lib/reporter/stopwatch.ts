export interface Lap {
  elapsedMs(): number;
  stop(): void;
}

/** Times things that may overlap. Each moment goes to the running lap that started last, so none is billed twice. */
export class Stopwatch {
  readonly #monotonic: () => number;
  #running: { ms: number; isFree: boolean }[] = [];
  #readAt = 0;

  constructor(monotonic: () => number) {
    this.#monotonic = monotonic;
  }

  start({ isFree } = { isFree: false }): Lap {
    const lap = { ms: 0, isFree };
    this.#read();
    this.#running.push(lap);
    return {
      elapsedMs: () => {
        this.#read();
        return lap.ms;
      },
      stop: () => {
        this.#read();
        this.#running = this.#running.filter((other) => other !== lap);
      },
    };
  }

  /** The time that has gone to work which is still under way. */
  unreportedMs(): number {
    this.#read();
    return this.#running.reduce((sum, { ms, isFree }) => (isFree ? sum : sum + ms), 0);
  }

  #read(): void {
    const now = this.#monotonic();
    const latest = this.#running.at(-1);
    if (latest) latest.ms += now - this.#readAt;
    this.#readAt = now;
  }
}

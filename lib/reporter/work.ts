import type { GraderReport } from '../core/events/work-fields.ts';
import { type GraderResponse, graderReportOf, tallied } from './grader-tally.ts';
import type { Lap } from './stopwatch.ts';

const PARTS = ['sampling', 'grading', 'training'] as const;
type Part = (typeof PARTS)[number];

/** A step or a validation that is under way. It takes no number and no duration: the reporter knows both. */
export interface Work {
  /** Counts one grader call. `name` says which grader, for the customer's breakdown. */
  addUsage(response: GraderResponse, name?: string): void;
  /** Counts tokens that were added up elsewhere, such as on another rank. */
  addGraders(graders: readonly GraderReport[]): void;
  /** Takes out the tokens counted so far, to hand them to rank 0. */
  takeGraders(): GraderReport[];
  /** Runs `run`, and shows its time as `part` in a step's breakdown. Calls that overlap count once. */
  time<Result>(part: Part, run: () => Result): Promise<Awaited<Result>>;
  /** It is complete: report it. */
  end(): void;
  /** It failed: it is free, and a step can be begun again. */
  abandon(): void;
}

export interface Measured {
  duration_ms: number;
  graders: GraderReport[];
  breakdown_ms: Partial<Record<Part, number>>;
}

export function measureWork(lap: Lap, onClose: (measured: Measured, isComplete: boolean) => void): Work {
  const parts = new Map<Part, { ms: number; running: number; since: number }>();
  let graders: GraderReport[] = [];
  let state: 'open' | 'complete' | 'abandoned' = 'open';

  function add(more: readonly GraderReport[], call: string): void {
    if (state === 'complete') {
      throw new Error(`${call}: this work has been reported. Wait for its graders before you end it.`);
    }
    graders = tallied(graders, more, call);
  }

  function close(outcome: 'complete' | 'abandoned'): void {
    if (state !== 'open') return;
    state = outcome;
    lap.stop();
    const breakdown = [...parts].map(([part, { ms }]) => [part, Math.floor(ms)]);
    const measured = { duration_ms: Math.floor(lap.elapsedMs()), graders, breakdown_ms: Object.fromEntries(breakdown) };
    onClose(measured, outcome === 'complete');
  }

  return {
    addUsage: (response, name) => add([graderReportOf(response, name)], 'addUsage'),
    addGraders: (more) => add(more, 'addGraders'),
    takeGraders() {
      const taken = graders;
      graders = [];
      return taken;
    },
    async time<Result>(part: Part, run: () => Result): Promise<Awaited<Result>> {
      if (!PARTS.includes(part)) throw new TypeError(`time: the part must be one of ${PARTS.join(', ')}.`);
      const timing = parts.get(part) ?? { ms: 0, running: 0, since: 0 };
      parts.set(part, timing);
      if (timing.running++ === 0) timing.since = lap.elapsedMs();
      try {
        return await run();
      } finally {
        if (--timing.running === 0) timing.ms += lap.elapsedMs() - timing.since;
      }
    },
    end: () => close('complete'),
    abandon: () => close('abandoned'),
  };
}

/** Ends `work` when `run` returns, and abandons it when `run` throws. */
export async function during<Result>(work: Work, run: (work: Work) => Result): Promise<Awaited<Result>> {
  try {
    const result = await run(work);
    work.end();
    return result;
  } finally {
    work.abandon();
  }
}

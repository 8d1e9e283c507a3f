import type { GraderReport } from '../events/fields.ts';

export interface Tokens {
  prompt_tokens: number;
  cached_tokens: number;
  completion_tokens: number;
}

/** An amount of work, in whole numbers. A step's or a validation's report is one too. */
export interface Work {
  duration_ms: number;
  graders?: readonly GraderReport[] | undefined;
}

/** Work added up, with one entry for each grader model, under the name that it was reported by. */
export interface Usage extends Work {
  graders: (Tokens & { model: string })[];
}

export const NO_TOKENS: Tokens = { prompt_tokens: 0, cached_tokens: 0, completion_tokens: 0 };

export function sumWork(reports: Iterable<Work>): Usage {
  let duration_ms = 0;
  const byModel = new Map<string, Tokens & { model: string }>();
  for (const report of reports) {
    duration_ms += report.duration_ms;
    for (const grader of report.graders ?? []) {
      let total = byModel.get(grader.model);
      if (!total) {
        total = { model: grader.model, ...NO_TOKENS };
        byModel.set(grader.model, total);
      }
      total.prompt_tokens += grader.prompt_tokens;
      total.cached_tokens += grader.cached_tokens ?? 0;
      total.completion_tokens += grader.completion_tokens;
    }
  }
  return { duration_ms, graders: [...byModel.values()].sort(byModelName) };
}

/** By code unit, so that the order is the same in every locale. */
export function byModelName(a: { model: string }, b: { model: string }): number {
  return a.model < b.model ? -1 : Number(a.model > b.model);
}

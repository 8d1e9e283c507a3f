import type { JobStatement } from '../../../jobs/explanations/schemas.ts';

/** Some platforms number attempts by the Unix time of their start. */
const LONGEST_PLAIN_NUMBER = 9999;

export interface AttemptNames {
  of(attempt: number): string;
  /** Renames each attempt that a text mentions. */
  within(text: string): string;
}

/** Where the platform's own numbers are too long to read, attempts are counted from 1. */
export function attemptNames(statement: Pick<JobStatement, 'attempts'> | undefined): AttemptNames {
  const numbers = statement?.attempts.map(({ attempt }) => attempt) ?? [];
  const isCounted = numbers.some((attempt) => attempt > LONGEST_PLAIN_NUMBER);
  const of = (attempt: number): string => String((isCounted && numbers.indexOf(attempt) + 1) || attempt);
  return { of, within: (text) => text.replace(/(?<=\battempt )\d+/gi, (attempt) => of(Number(attempt))) };
}

import type * as z from 'zod';
import type { positionSchema } from '../events/fields.ts';

/** The model after a step of an attempt. Step 0 is the base model. */
export type Position = z.output<typeof positionSchema>;

export const BASE_MODEL: Position = { attempt: 1, step: 0 };

/** Orders by attempt, then step. Every position on a path comes at or before the path's end. */
export function comparePositions(a: Position, b: Position): number {
  return a.attempt - b.attempt || a.step - b.step;
}

export function isAtOrBefore(position: Position, bound: Position | null | undefined): boolean {
  return bound != null && comparePositions(position, bound) <= 0;
}

export function lastOf(positions: readonly (Position | null | undefined)[]): Position | null {
  return positions.reduce<Position | null>((last, next) => (next && !isAtOrBefore(next, last) ? next : last), null);
}

/** Steps `first` to `last` of one attempt, both included. */
export interface StepRange {
  attempt: number;
  first: number;
  last: number;
}

export function countSteps(ranges: readonly StepRange[]): number {
  return ranges.reduce((count, range) => count + range.last - range.first + 1, 0);
}

export function describeSteps({ attempt, first, last }: StepRange): string {
  return `${first === last ? `step ${first}` : `steps ${first} to ${last}`} of attempt ${attempt}`;
}

import { simulate } from './run.ts';

/** All that is done with one seed, the quickest first. Each throws if an invariant fails. */
export const CHECKS = { queue: simulate };

import { DAY_MS } from '../../lib/core/time.ts';
import { OUTAGES } from './outages.ts';

/** The simulated jobs run across the end of this month. */
export const START_MS = Date.UTC(2026, 0, 31, 12);

/** The highest chance of each fault, at each call or message. A run has some of them, at some share of that. */
export const FAULTS = {
  crashBefore: 0.02,
  crashAfter: 0.02,
  stall: 0.4,
  throttle: 0.03,
  writtenThenFailed: 0.04,
  retriedWrite: 0.05,
  lateWrite: 0.02,
  staleIndex: 0.9,
  shortPage: 0.5,
  unprocessedKey: 0.5,
  emptyPage: 0.2,
  repeatedMessage: 0.3,
  delayedMessage: 0.3,
  lostMessage: 0.15,
  outOfTime: 0.05,
  clockJump: 0.1,
};

/** The conditions of one run. Most are mixed. Since a retry can hide a race, some are made for races alone. */
export function weatherOf(random) {
  const chances = Object.entries(FAULTS).map(([fault, most]) => [fault, random.chance(0.5) ? most * random.next() : 0]);
  const mixed = {
    faults: Object.fromEntries(chances),
    startMs: START_MS,
    mostAtOnce: random.int(1, 6),
    batchSize: 6,
    eventsPerMessage: random.pick([1, 3, 10]),
    reconcileChance: random.pick([0, 0.1]),
    /** Whether there are webhooks and a Stripe account to send to. */
    delivers: random.chance(0.3),
  };
  const crowded = { mostAtOnce: 6, batchSize: 1, eventsPerMessage: 1 };
  const racingSettlers = { ...mixed, ...crowded, faults: { stall: 0.3 }, reconcileChance: 0 };
  const racingClosers = {
    ...mixed,
    faults: { ...mixed.faults, stall: 0.3 },
    mostAtOnce: 12,
    startMs: START_MS + 40 * DAY_MS,
    reconcileChance: 0.6,
  };
  const lastingFault = { ...mixed, delivers: true, outage: random.pick(Object.keys(OUTAGES)) };
  return random.pick([mixed, mixed, mixed, racingSettlers, racingClosers, lastingFault]);
}

import type { Position, StepRange } from '../lineage/position.ts';
import type { PackedUsage, Usage } from '../metering/usage.ts';
import { revisionOf } from './identity.ts';
import { type EventOf, type FinalEvent, type JobEvent, PHASES } from './schema.ts';

export interface Attempt {
  started?: EventOf<'attempt.started'>;
  failed?: EventOf<'attempt.failed'>;
  steps: Map<number, EventOf<'step.completed'>>;
  validations: Map<number, EventOf<'validation.completed'>>;
}

/** What is known of one job: the standing revision of each event, at its earliest time. */
export interface Facts {
  jobId: string;
  created?: EventOf<'job.created'>;
  final?: FinalEvent;
  latestPhase?: EventOf<'phase.started'>;
  /** By time. */
  pauses: Map<number, EventOf<'job.paused'>>;
  resumes: Map<number, EventOf<'job.resumed'>>;
  attempts: Map<number, Attempt>;
  /** Stands in for the reports at or before its position, which `attempts` then leaves out. */
  summary?: Summary | undefined;
}

/** The work along a path, and what is lacking of it. */
export interface PathTotals {
  usage: Usage;
  missingSteps: StepRange[];
  /** The attempt whose start has not arrived: the path cannot be followed behind it. */
  missingStart: number | null;
}

/** The latest moments, in milliseconds, that the rules ask about. 0 where there was none. */
export interface Activity {
  /** An attempt started, or a step began. */
  began: number;
  /** A step completed, or an attempt failed. */
  ended: number;
  /** Any report from a worker. */
  heard: number;
}

/** All that the rules need of the reports up to a position, so that a long job is not read again and again. */
export interface Summary {
  upTo: Position;
  /** All the work, whether kept or lost. */
  reported: PackedUsage;
  paths: (Omit<PathTotals, 'usage'> & { to: Position; usage: PackedUsage })[];
  activity: Activity;
  /** What the dearest step cost, and a fingerprint of the prices behind that figure. */
  dearest: { picodollars: string; prices: string };
}

/** The summary cannot answer: ask again with an earlier one, or with none. */
export class BehindSummary extends Error {}

export interface Reading {
  summary?: Summary | undefined;
  /** Later corrections of `job.created` came after the first charge, and do not count. */
  createdRevision?: number | null | undefined;
}

/** The order of `events` does not matter. Conflicts must have been set aside already. */
export function collectFacts(jobId: string, events: Iterable<JobEvent>, reading: Reading = {}): Facts {
  const facts: Facts = { jobId, pauses: new Map(), resumes: new Map(), attempts: new Map(), summary: reading.summary };
  for (const event of events) {
    if (event.type === 'job.created' && revisionOf(event) > (reading.createdRevision ?? Infinity)) continue;
    addFact(facts, event);
  }
  return facts;
}

function addFact(facts: Facts, event: JobEvent): void {
  switch (event.type) {
    case 'job.created':
      facts.created = standing(facts.created, event);
      break;
    case 'phase.started':
      if (!facts.latestPhase || comparePhases(event, facts.latestPhase) > 0) facts.latestPhase = event;
      break;
    case 'attempt.started': {
      const attempt = attemptOf(facts, event.attempt);
      attempt.started = standing(attempt.started, event);
      break;
    }
    case 'attempt.failed': {
      const attempt = attemptOf(facts, event.attempt);
      attempt.failed = standing(attempt.failed, event);
      break;
    }
    case 'step.completed':
      keep(attemptOf(facts, event.attempt).steps, event.step, event);
      break;
    case 'validation.completed':
      keep(attemptOf(facts, event.attempt).validations, event.step, event);
      break;
    case 'job.paused':
      keep(facts.pauses, event.time, event);
      break;
    case 'job.resumed':
      keep(facts.resumes, event.time, event);
      break;
    case 'checkpoint.saved':
      // Billing events name their own checkpoint, so a saved one changes no bill.
      break;
    default:
      facts.final = standing(facts.final, event);
  }
}

/** Of two reports with one key, the higher revision stands, at the earlier time. */
export function standing<Event extends JobEvent>(known: Event | undefined, event: Event): Event {
  if (!known) return event;
  const highest = revisionOf(event) > revisionOf(known) ? event : known;
  return { ...highest, time: Math.min(known.time, event.time) };
}

function keep<Event extends JobEvent>(events: Map<number, Event>, key: number, event: Event): void {
  events.set(key, standing(events.get(key), event));
}

function attemptOf(facts: Facts, number: number): Attempt {
  let attempt = facts.attempts.get(number);
  if (!attempt) {
    attempt = { steps: new Map(), validations: new Map() };
    facts.attempts.set(number, attempt);
  }
  return attempt;
}

function comparePhases(a: EventOf<'phase.started'>, b: EventOf<'phase.started'>): number {
  return a.time - b.time || PHASES.indexOf(a.phase) - PHASES.indexOf(b.phase);
}

/**
 * Where a worker's report lies among positions. A validation before training goes with step 1, and an attempt's start
 * and failure lie before all its work.
 */
export function placeOf(event: { attempt: number; step?: number }): Position {
  return { attempt: event.attempt, step: event.step || 1 };
}

export type { Command } from '../core/events/command.ts';
export type { Attempt, AttemptStart, Stopped } from './attempt.ts';
export { type CommandReading, readCommands } from './commands.ts';
export type { CallOptions, GraderResponse } from './grader-call.ts';
export type { JobReporter } from './job.ts';
export { createReporter, type Reporter, type ReporterOptions } from './reporter.ts';
export type { SavedPosition } from './saved-position.ts';
export type { Work } from './work.ts';

import * as z from 'zod';
import { idSchema, positionSchema } from '../core/events/fields.ts';
import type { Position } from '../core/lineage/position.ts';
import { accepted } from './refusal.ts';

/** The attempt of a rank that does not report. Billing never hears of it. */
export const SILENT_ATTEMPT = 0;

const savedPositionSchema = z.object({ job_id: idSchema, ...positionSchema.shape });

/** What to store inside a checkpoint, as JSON, and to give back when training goes on from it. */
export type SavedPosition = z.output<typeof savedPositionSchema>;

/**
 * Where a checkpoint lies in this job. Another job's checkpoint is this job's base model. `undefined` is refused: taken
 * for "none", a position that was never stored would make all the work behind it free.
 */
export function positionIn(
  jobId: string,
  saved: SavedPosition | null,
  call: string,
  field: 'from' | 'checkpoint' | 'reached',
): Position | null {
  if (saved === null) return null;
  if (saved === undefined) {
    throw new TypeError(
      `${call}: ${field} is missing. Pass the position that was stored with the checkpoint, or null if there is none.`,
    );
  }
  if (saved.attempt === SILENT_ATTEMPT) {
    throw new TypeError(`${call}: ${field} was made on a rank that does not report. Store the position of rank 0.`);
  }
  accepted(z.object({ [field]: savedPositionSchema }), { [field]: saved }, call);
  return saved.job_id === jobId ? { attempt: saved.attempt, step: saved.step } : null;
}

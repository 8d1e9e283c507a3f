import type { JSX } from 'preact';
import type { Job } from '../../../core/settlement/job.ts';
import type { Stretch } from '../../../statements/schemas.ts';
import { label } from '../format.ts';

export type Tone = 'plain' | 'good' | 'warn' | 'bad' | 'live' | Stretch['status'];

export function Badge({ tone, children }: { tone: Tone; children: string }): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}

/** In the timeline's colours. */
export function WorkBadge({ status }: Pick<Stretch, 'status'>): JSX.Element {
  return <Badge tone={status}>{label(status)}</Badge>;
}

export const STATUS_TONES: Record<Job['status'], Tone> = {
  validating_files: 'plain',
  queued: 'plain',
  running: 'live',
  paused: 'warn',
  succeeded: 'good',
  failed: 'bad',
  cancelled: 'plain',
};

/** The status and, where something keeps the job from being billed, that too. */
export function JobBadges({ job: { status, billing } }: { job: Job }): JSX.Element {
  return (
    <span class="badges">
      <Badge tone={STATUS_TONES[status]}>{label(status)}</Badge>
      {(billing.state === 'waiting' || billing.state === 'held') && (
        <Badge tone="warn">{`Billing ${billing.state}`}</Badge>
      )}
    </span>
  );
}

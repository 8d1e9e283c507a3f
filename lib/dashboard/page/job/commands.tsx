import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Job } from '../../../core/settlement/job.ts';
import { dollars, label, sum } from '../format.ts';
import { FormDialog } from '../parts/dialog.tsx';
import { Notice } from '../parts/states.tsx';
import { useAction } from '../state/action.ts';
import { linkTo } from '../state/address.ts';
import { path, post } from '../state/api.ts';

type Command = 'pause' | 'resume' | 'cancel';

export interface Sent {
  command: Command;
  /** The job's, at the time. */
  status: Job['status'];
  /** Why it did not go out. */
  refusal?: string;
}

export function CommandButtons({ job, onSent }: { job: Job; onSent(sent: Sent): void }): JSX.Element | false {
  const [isConfirming, setConfirming] = useState(false);
  const action = useAction();
  const { id, status, planned_steps, current_step } = job;
  const send = (command: Command): Promise<void> =>
    post(path`/fine_tuning/jobs/${id}/${command}`).then(() => onSent({ command, status }));

  if (job.finished_at !== null) {
    const estimator = linkTo('estimate', undefined, { like: id, steps: planned_steps ?? current_step });
    return (
      current_step > 0 && (
        <a class="button" href={estimator}>
          Estimate a run like this
        </a>
      )
    );
  }
  const command = status === 'paused' ? 'resume' : 'pause';
  const pauseOrResume = (): Promise<void> =>
    send(command).catch(({ message }: Error) => onSent({ command, status, refusal: message }));
  return (
    <>
      <button type="button" class="button" aria-busy={action.isBusy} onClick={() => action.run(pauseOrResume)}>
        {label(command)}
      </button>
      <button type="button" class="button wary" onClick={() => setConfirming(true)}>
        Cancel job
      </button>
      {isConfirming && <ConfirmCancel job={job} cancel={() => send('cancel')} onClose={() => setConfirming(false)} />}
    </>
  );
}

function ConfirmCancel(props: { job: Job; cancel(): Promise<void>; onClose(): void }): JSX.Element {
  const { id, billing } = props.job;
  return (
    <FormDialog
      title={`Cancel ${id}?`}
      action={useAction()}
      submit={props.cancel}
      submitText="Cancel the job"
      closeText="Keep the job"
      isDestructive
      onClose={props.onClose}
    >
      <p>A cancelled job cannot be resumed. To stop for now and carry on later, pause it.</p>
      <p>
        You pay for all training up to the moment that it stops, with or without a checkpoint. That is{' '}
        <b>{dollars(sum(billing.charged, billing.accrued))}</b> so far.
      </p>
    </FormDialog>
  );
}

/** A job's status changes only once the platform has acted, so until then the page says that the command is out. */
export function SentNotice(props: { sent: Sent | undefined; job: Job; onDone(): void }): JSX.Element | null {
  const { sent, job, onDone } = props;
  const isDone = sent !== undefined && sent.status !== job.status;
  useEffect(() => {
    if (isDone) onDone();
  }, [isDone]);
  if (!sent || isDone) return null;
  if (sent.refusal) return <Notice tone="bad">{sent.refusal}</Notice>;
  return (
    <Notice tone="info">
      <b>{label(sent.command)} requested.</b> The status changes when the training platform has acted.
    </Notice>
  );
}

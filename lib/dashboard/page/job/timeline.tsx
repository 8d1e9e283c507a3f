import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Statement, Step, Stretch } from '../../../statements/schemas.ts';
import { dollars, duration, isZero, label, negated, sum } from '../format.ts';
import { Empty } from '../parts/states.tsx';
import { Lanes } from './lanes.tsx';
import { StepsDialog } from './steps.tsx';

type WorkStatus = Step['status'];

/** The picture, over a key to its colours that is also the bill in four figures. */
export function Timeline({ statement }: { statement: Statement }): JSX.Element {
  const [listed, setListed] = useState<WorkStatus>();
  const { totals, timeline, job_id } = statement;
  if (timeline.every(({ kind }) => kind === 'created')) return <Empty title="The job has not started yet" />;

  const entry = (status: WorkStatus, amount: string, note: string): JSX.Element => (
    <KeyEntry status={status} amount={amount} seconds={totals[status].seconds}>
      {note}{' '}
      {totals[status].seconds > 0 && (
        <button type="button" class="link" onClick={() => setListed(status)}>
          <span class="unseen">{label(status)} </span>Steps
        </button>
      )}
    </KeyEntry>
  );
  return (
    <>
      <Lanes statement={statement} />
      <dl class="key">
        {entry(
          'billed',
          totals.billed.amount,
          isZero(totals.billed.amount) ? 'Due at a pause, or at the end.' : 'Work that the model kept.',
        )}
        {entry('not_yet_billed', totals.not_yet_billed.amount, unbilledInWords(statement))}
        {entry(
          'lost',
          '0.00',
          isZero(totals.lost.amount) ? 'No work was lost.' : `Would have cost ${dollars(totals.lost.amount)}.`,
        )}
        <KeyEntry status="free" amount="0.00" seconds={totals.free_seconds}>
          Checks, queueing, setup and pauses.
        </KeyEntry>
      </dl>
      {listed && <StepsDialog jobId={job_id} of={listed} onClose={() => setListed(undefined)} />}
    </>
  );
}

function unbilledInWords({ timeline, totals: { checkpointed, at_risk, refund_due } }: Statement): string {
  const billed = timeline.filter((stretch) => stretch.status === 'billed' && stretch.checkpointed);
  const tokens = sum(...billed.map(({ accrued }) => accrued));
  const parts = {
    'is held by a checkpoint': sum(checkpointed.amount, negated(tokens)),
    'would be free after a crash now': at_risk.amount,
    "is billed steps' grader tokens": tokens,
    'is a refund to come': refund_due.amount,
  };
  const sentences = Object.entries(parts).flatMap(([fate, amount]) =>
    isZero(amount) ? [] : `${dollars(amount)} ${fate}.`,
  );
  return sentences.join(' ') || 'Work since the last charge.';
}

interface KeyEntryProps {
  status: Stretch['status'];
  amount: string;
  seconds: number;
  children: ComponentChildren;
}

function KeyEntry({ status, amount, seconds, children }: KeyEntryProps): JSX.Element {
  return (
    <div>
      <dt>
        <i class={`swatch ${status}`} />
        {label(status)}
      </dt>
      <dd>
        <b>{dollars(amount)}</b> {seconds !== 0 && <span class="muted">for {duration(seconds)}</span>}
      </dd>
      <dd class="under">{children}</dd>
    </div>
  );
}

import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type * as z from 'zod';
import { counted } from '../../../core/wording.ts';
import type { AttentionObject } from '../../../operations/attention.ts';
import type { AttentionDetail } from '../../../operations/attention-detail.ts';
import type { reconciliationSchema } from '../../../operations/reconcile.ts';
import { label, sentence } from '../format.ts';
import { Badge, type Tone } from '../parts/badge.tsx';
import { FormDialog } from '../parts/dialog.tsx';
import { Select } from '../parts/form.tsx';
import { Card, PageHead } from '../parts/layout.tsx';
import { Empty, Failure, Loaded, Notice } from '../parts/states.tsx';
import { PagedTable, TwoLines, When } from '../parts/table.tsx';
import { useAction } from '../state/action.ts';
import { changeQuery, linkTo, type PageProps } from '../state/address.ts';
import { path, post } from '../state/api.ts';
import { usePages, useResource } from '../state/resource.ts';

type Reconciliation = z.output<typeof reconciliationSchema>;

const REFRESH_MS = 15_000;
const TONES: Record<AttentionObject['kind'], Tone> = {
  waiting: 'warn',
  held: 'warn',
  silent: 'plain',
  refused: 'bad',
  conflict: 'bad',
  mismatch: 'bad',
  gave_up: 'plain',
  suspect: 'plain',
  stripe: 'bad',
};

export function AttentionPage({ query: { kind } }: PageProps): JSX.Element {
  const pages = usePages<AttentionObject>('/billing/attention', { kind }, { everyMs: REFRESH_MS });
  const [reviewed, setReviewed] = useState<AttentionObject>();
  const [outcome, setOutcome] = useState<Reconciliation>();
  const action = useAction();
  async function reconcile(): Promise<void> {
    setOutcome(undefined);
    setOutcome(await post<Reconciliation>('/billing/reconcile'));
    pages.reload();
  }
  const reviewCell = (item: AttentionObject): JSX.Element => (
    <button type="button" class="button" onClick={() => setReviewed(item)}>
      Review
    </button>
  );
  return (
    <>
      <PageHead title="Attention" lead="What billing cannot settle by itself, in every project.">
        <Select
          label="Kind"
          options={[['', 'Any kind'], ...Object.keys(TONES).map((each) => [each, label(each)] as const)]}
          value={kind ?? ''}
          onChange={(picked) => changeQuery({ kind: picked })}
        />
        <button type="button" class="button" aria-busy={action.isBusy} onClick={() => action.run(reconcile)}>
          Reconcile now
        </button>
      </PageHead>
      <Failure error={action.error} />
      {outcome && <Notice tone={outcome.failed.length > 0 ? 'warn' : 'info'}>{inWords(outcome)}</Notice>}
      <Card>
        <PagedTable
          name="Attention"
          pages={pages}
          empty={<Empty title={kind ? 'Nothing of this kind' : 'Nothing needs attention'} />}
          columns={[
            { head: 'Kind', class: 'wide-only', cell: ({ kind }) => <Badge tone={TONES[kind]}>{label(kind)}</Badge> },
            { head: 'Job', cell: jobCell },
            {
              head: 'Reason',
              class: 'own-line',
              cell: (item) => <TwoLines under={item.action}>{item.reason}</TwoLines>,
            },
            {
              head: 'Since (UTC)',
              class: 'wide-only tight',
              cell: ({ since }) => <When at={since} />,
            },
            { head: 'Action', class: 'number', cell: reviewCell },
          ]}
        />
      </Card>
      {reviewed && <Review item={reviewed} onDismissed={pages.reload} onClose={() => setReviewed(undefined)} />}
    </>
  );
}

function jobCell({ job_id, project_id, kind }: AttentionObject): JSX.Element {
  // A refused event may name a job that was never stored.
  const job = job_id && kind !== 'refused' ? <a href={linkTo('jobs', job_id)}>{job_id}</a> : job_id;
  return <TwoLines under={project_id}>{job ?? <span class="muted">None</span>}</TwoLines>;
}

function inWords({ jobs_checked, charges_made, jobs_paused, invoices_closed, failed, queued }: Reconciliation): string {
  return [
    `Checked ${counted(jobs_checked, 'job')}, made ${counted(charges_made, 'charge')},`,
    `paused ${counted(jobs_paused, 'job')} and closed ${counted(invoices_closed, 'invoice')}.`,
    queued > 0 ? `${queued} more go on in the background.` : '',
    failed.length > 0 ? sentence(`these failed and stay due: ${failed.join(', ')}`) : '',
  ].join(' ');
}

function Review(props: { item: AttentionObject; onDismissed(): void; onClose(): void }): JSX.Element {
  const { item, onDismissed, onClose } = props;
  const target = path`/billing/attention/${item.id}`;
  const detail = useResource<AttentionDetail>(target);
  return (
    <FormDialog
      title={[label(item.kind), item.job_id].filter(Boolean).join(': ')}
      action={useAction()}
      submit={() => post(`${target}/dismiss`).then(onDismissed)}
      submitText="Dismiss"
      closeText="Keep on the list"
      onClose={onClose}
    >
      <p class="reason">{item.reason}</p>
      <p>{item.action}</p>
      <Loaded resource={detail}>
        {({ message }) =>
          message !== null && <textarea aria-label="The message as it arrived" readOnly value={message} />
        }
      </Loaded>
      <p>Dismissing takes it off this list. No bill changes.</p>
    </FormDialog>
  );
}

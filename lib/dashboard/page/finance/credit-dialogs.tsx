import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Credit, CreditEntry } from '../../../credits/schemas.ts';
import { dollars } from '../format.ts';
import { FormDialog } from '../parts/dialog.tsx';
import { Field, Segments } from '../parts/form.tsx';
import { useAction } from '../state/action.ts';
import { path, post } from '../state/api.ts';
import { typedAmount } from '../typed.ts';

const KINDS = [
  ['goodwill', 'Goodwill'],
  ['prepaid', 'Prepaid'],
] as const;

export function GrantDialog({ project, onClose }: { project: string; onClose(): void }): JSX.Element {
  // One id for as long as the dialog is open: sending it again after a lost answer grants nothing twice.
  const [id] = useState(() => `cr-${crypto.randomUUID()}`);
  const [kind, setKind] = useState<Credit['kind']>('goodwill');
  const action = useAction();
  function grant(field: (name: string) => string): Promise<void> {
    const typed = { amount: typedAmount(field('amount')), note: field('note'), job_id: field('job_id') || undefined };
    return post('/billing/credits', { id, project_id: project, kind, ...typed });
  }
  return (
    <FormDialog
      title={`Grant credit to ${project}`}
      action={action}
      submit={grant}
      submitText="Grant"
      onClose={onClose}
    >
      <Segments label="Kind" options={KINDS} value={kind} onChange={setKind} />
      <Field name="amount" label="Amount in dollars" kind="decimal" isRequired error={action.error} />
      <Field name="note" label="Note" hint="The customer sees this." isRequired error={action.error} />
      <Field name="job_id" label="Job (optional)" error={action.error} />
    </FormDialog>
  );
}

interface ReverseProps {
  credit: CreditEntry;
  onChanged(): void;
  onClose(): void;
}

export function ReverseDialog({ credit, onChanged, onClose }: ReverseProps): JSX.Element {
  const action = useAction();
  const reverse = (field: (name: string) => string): Promise<void> =>
    post(path`/billing/credits/${credit.id}/reverse`, { note: field('note') || undefined }).then(onChanged);
  return (
    <FormDialog
      title={`Reverse ${dollars(credit.amount)} of credit?`}
      action={action}
      submit={reverse}
      submitText="Reverse the credit"
      closeText="Keep it"
      isDestructive
      onClose={onClose}
    >
      <p>An opposite entry is added to the history. Closed invoices stay as they are.</p>
      <Field name="note" label="Note (optional)" hint="The customer sees this." error={action.error} />
    </FormDialog>
  );
}

import type { JSX } from 'preact';
import { Opener } from '../forms/dialog.tsx';
import { Field } from '../forms/fields.tsx';
import { FormDialog } from '../forms/form-dialog.tsx';
import type { Values } from '../forms/typed.ts';
import { cents, isNegative, less, money, negated } from '../money.ts';
import { path, post } from '../state/api.ts';
import { Meter } from './layout.tsx';
import { Notice } from './states.tsx';

const NEARLY_SPENT = 0.8;

const MONTHLY = "Running jobs are paused before the month's work passes this. Each month starts again from nothing.";
const HOLDERS = {
  jobs: {
    noun: 'Job',
    title: 'Spend limit',
    rule: 'The job is paused before it passes this. To carry on, raise the limit and resume it.',
  },
  projects: { noun: 'Project', title: 'Monthly limit', rule: MONTHLY },
  customers: { noun: 'Customer', title: 'Monthly limit', rule: MONTHLY },
};

export interface Limit {
  of: keyof typeof HOLDERS;
  id: string;
  amount: string | null;
  spend: string;
}

export function Headroom({ amount, spend }: Pick<Limit, 'amount' | 'spend'>): JSX.Element | null {
  if (amount === null) return null;
  const left = less(amount, spend);
  const share = Number(spend) / Number(amount) || 0;
  return (
    <>
      <Meter share={share} tone={share >= NEARLY_SPENT ? 'warn' : ''} />
      <span>{isNegative(left) ? `${money(negated(left))} over` : `${money(left)} left`} </span>
    </>
  );
}

export function LimitButton(limit: Limit): JSX.Element {
  const { of, id, amount } = limit;
  const text = amount === null ? 'Set a limit' : 'Change limit';
  return (
    <Opener
      name={`limit-${of}-${id}`}
      needs={`POST /billing/${of}/{id}/spend_limit`}
      class="link"
      text={text}
      about={id}
    >
      <LimitDialog {...limit} />
    </Opener>
  );
}

function LimitDialog({ of, id, amount, spend }: Limit): JSX.Element {
  const { noun, title, rule } = HOLDERS[of];
  const save = (values: object): Promise<unknown> => post(path`/billing/${of}/${id}/spend_limit`, values);
  const review = (values: Values): JSX.Element | false => {
    const typed = String(values.amount);
    return (
      !isNegative(typed) &&
      cents(typed) <= cents(spend) && (
        <Notice tone="warn">
          {money(spend)} is spent already, so a limit of {money(typed)} pauses{' '}
          {of === 'jobs' ? 'the job' : 'every running job'} at once. Nothing is refunded.
        </Notice>
      )
    );
  };
  return (
    <FormDialog
      title={title}
      target={`${noun} ${id}`}
      review={review}
      submit={save}
      submitText="Save limit"
      doneText="Limit saved"
      other={
        amount !== null && { text: 'Remove limit', doneText: 'Limit removed', submit: () => save({ amount: null }) }
      }
    >
      <p>{rule}</p>
      <Field name="amount" label="Limit" hint={`${money(spend)} is spent so far.`} kind="amount" initial={amount} />
    </FormDialog>
  );
}

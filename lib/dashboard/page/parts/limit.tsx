import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { toCents } from '../../../core/money/money.ts';
import { dollars, negated, sum } from '../format.ts';
import { useAction } from '../state/action.ts';
import { post } from '../state/api.ts';
import { typedAmount } from '../typed.ts';
import { FormDialog } from './dialog.tsx';
import { Field } from './form.tsx';
import { Figure, Meter } from './layout.tsx';

const NEARLY_SPENT = 0.9;

interface LimitProps {
  name: string;
  limit: string | null;
  spend: string;
  /** Where a new limit is posted. Null where it can no longer change. */
  target: string | null;
  explanation: string;
  onChanged(): void;
}

/** A job's or a project's spend limit: how much of it is used, and the way to change it. */
export function LimitFigure(props: LimitProps): JSX.Element {
  const { name, limit, spend, target } = props;
  const [isEditing, setEditing] = useState(false);
  return (
    <Figure name={name} value={limit === null ? 'None' : dollars(limit)}>
      {limit !== null && <Headroom limit={limit} spend={spend} />}
      {target && (
        <button type="button" class="link" onClick={() => setEditing(true)}>
          {limit === null ? 'Set a limit' : 'Change limit'}
        </button>
      )}
      {isEditing && target && <LimitDialog {...props} target={target} onClose={() => setEditing(false)} />}
    </Figure>
  );
}

function Headroom({ limit, spend }: { limit: string; spend: string }): JSX.Element {
  const left = sum(limit, negated(spend));
  const share = Number(spend) / Number(limit) || 0;
  return (
    <>
      <Meter share={share} tone={share >= NEARLY_SPENT ? 'warn' : ''} />
      <span>{toCents(left, 'usd') < 0n ? `${dollars(negated(left))} over` : `${dollars(left)} left`} </span>
    </>
  );
}

function LimitDialog(props: LimitProps & { target: string; onClose(): void }): JSX.Element {
  const { name, limit, spend, target, explanation, onChanged, onClose } = props;
  const action = useAction();
  const save = (amount: string | null): Promise<void> => post(target, { amount }).then(onChanged);
  const remove = (
    <button type="button" class="button quiet apart" onClick={() => action.run(() => save(null).then(onClose))}>
      Remove limit
    </button>
  );
  return (
    <FormDialog
      title={name}
      action={action}
      submit={(field) => save(typedAmount(field('amount')))}
      submitText="Save limit"
      otherButton={limit !== null && remove}
      onClose={onClose}
    >
      <p>{explanation}</p>
      <Field
        name="amount"
        label="Limit in dollars"
        hint={`${dollars(spend)} is spent so far.`}
        kind="decimal"
        initial={limit ?? ''}
        isRequired
        error={action.error}
      />
    </FormDialog>
  );
}

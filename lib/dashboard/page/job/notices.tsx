import type { JSX } from 'preact';
import type { Job } from '../../../core/settlement/job.ts';
import type { JobStatement } from '../../../jobs/explanations/schemas.ts';
import { dateTime, label } from '../format.ts';
import { silenceOf } from '../jobs/status.tsx';
import { LongText, Notice } from '../parts/states.tsx';
import { linkTo } from '../state/address.ts';
import { useSession } from '../state/session.ts';
import { readable, sentence, withoutApiNames, withoutCommands } from '../words.ts';
import { attemptNames } from './attempts.ts';
import { EndButton, ResolveButton } from './remedies.tsx';

const BUDGETS: Record<string, string> = {
  job_limit: "the job's spend limit",
  project_limit: "the project's monthly limit",
  customer_limit: "the customer's monthly limit",
  balance: 'the prepaid balance',
};

/** A hold or a flag ends with what to do about it, which only the platform or an operator can. */
const CURE = /(?<=[.?]) (Send|Add|Have|Give|An operator|To|If) .*/s;

/** Why a job is not simply training, and what has been asked of its platform. */
export function StatusNotices({ job }: { job: Job }): JSX.Element {
  const { id, status, project_id, error, billing } = job;
  const { crashed, last_reported_at, pending_command: pending, paused_by } = billing;
  const silence = silenceOf(job, useSession().now());
  const budget = BUDGETS[paused_by ?? ''];
  const cause = budget
    ? `to keep within ${budget}`
    : paused_by === 'no_price' && 'because some of its work has no price';
  const budgets = paused_by !== 'job_limit' && (
    <a class="button" href={linkTo('budgets', undefined, { project: project_id })}>
      See budgets
    </a>
  );
  return (
    <>
      {error && (
        <Notice tone="bad">
          <b>The job failed.</b> <LongText text={error.message || error.code} />
        </Notice>
      )}
      {(crashed || silence) && last_reported_at !== null && (
        <Notice tone="warn" controls={<EndButton jobId={id} />}>
          <b>
            {crashed
              ? 'Its worker crashed, and has not been restarted.'
              : `Nothing has been heard of it for ${silence}.`}
          </b>{' '}
          The last report was on {dateTime(last_reported_at)} UTC. Time with no reports is not billed.
        </Notice>
      )}
      {pending && (
        <Notice tone="info">
          <b>
            {label(pending.command)} requested
            {cause && pending.command === 'pause' ? `, ${cause}` : ''}.
          </b>{' '}
          The status changes when the training platform has acted.
        </Notice>
      )}
      {status === 'paused' && paused_by && !pending && (
        <Notice tone={cause ? 'warn' : 'info'} controls={budget && budgets}>
          <b>{cause ? `Paused ${cause}.` : 'Paused on request.'}</b>{' '}
          {paused_by === 'no_price' && 'It can be resumed once an operator has added the price.'}
          {budget && `To carry on, ${paused_by === 'balance' ? 'add credit' : 'raise the limit'} and resume it.`}
        </Notice>
      )}
    </>
  );
}

/** What is in doubt about a job's bill. */
export function BillingNotices({ job, statement }: { job: Job; statement: JobStatement | undefined }): JSX.Element {
  const { held, warnings, missing, state } = job.billing;
  const { isOperator } = useSession();
  // An operator's cure may be to send an event, and then needs its type and the platform's own number for an attempt.
  const inWords = (text: string): string =>
    isOperator
      ? readable(withoutCommands(text))
      : withoutApiNames(readable(attemptNames(statement).within(text.replace(CURE, ''))));
  const doubts = (texts: string[]): JSX.Element[] => texts.map((text) => <p key={text}>{sentence(inWords(text))}</p>);
  const cures = (name: string): JSX.Element | false =>
    isOperator && (
      <>
        <ResolveButton jobId={job.id} name={name} />
        <a class="button" href={linkTo('attention', undefined, { customer: job.customer_id })}>
          Other cures
        </a>
      </>
    );
  return (
    <>
      {held.length > 0 && (
        <Notice tone="warn" controls={cures('held')}>
          <b>Part of the bill is held, so these figures may change.</b> {doubts(held)}
        </Notice>
      )}
      {warnings.length > 0 && (
        <Notice tone="warn" controls={cures('flagged')}>
          <b>Flagged for an operator to check.</b> {doubts(warnings)}
        </Notice>
      )}
      {missing.length > 0 && (
        <Notice tone={state === 'waiting' ? 'warn' : 'info'}>
          <b>{state === 'waiting' ? 'Billing is waiting for:' : 'Never reported, and so not billed:'}</b>{' '}
          {missing.map(inWords).join('; ')}
        </Notice>
      )}
    </>
  );
}

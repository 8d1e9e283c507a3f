import type { JSX } from 'preact';
import type { Statement, Stretch } from '../../../statements/schemas.ts';
import { clock, dayOfYear, dollars, duration, isZero, sum } from '../format.ts';
import { WorkBadge } from '../parts/badge.tsx';
import { Card } from '../parts/layout.tsx';
import { LongTable } from '../parts/table.tsx';
import { lengthOf } from './time-scale.ts';

export function Stretches({ statement: { timeline, totals } }: { statement: Statement }): JSX.Element | null {
  if (timeline.length === 0) return null;
  return (
    <Card title="Statement" lead="All that happened, in order, with what it cost.">
      <LongTable
        name="Statement"
        rows={timeline}
        perPage={25}
        columns={[
          {
            head: 'From (UTC)',
            class: 'tight wide-only',
            cell: ({ started_at: at }) => `${dayOfYear(at)}, ${clock(at)}`,
          },
          { head: 'What happened', cell: ({ description }) => description, foot: 'Whole job' },
          { head: 'Status', class: 'wide-only', cell: WorkBadge },
          {
            head: 'Clock time',
            class: 'number wide-only',
            cell: (stretch) => lengthOf(stretch) > 0 && duration(lengthOf(stretch)),
            foot: duration(totals.clock_seconds),
          },
          {
            head: 'Billed time',
            class: 'number wide-only',
            cell: ({ billed_seconds }) => billed_seconds !== 0 && duration(billed_seconds),
            foot: duration(totals.billed.seconds),
          },
          !isZero(totals.not_yet_billed.amount) && {
            head: 'Not yet billed',
            class: 'number wide-only',
            cell: ({ accrued }) => !isZero(accrued) && dollars(accrued),
            foot: dollars(totals.not_yet_billed.amount),
          },
          { head: 'Billed', class: 'number wide-only', cell: billedCell, foot: dollars(totals.billed.amount) },
          {
            head: 'Cost',
            class: 'number narrow-only',
            cell: costCell,
            foot: dollars(sum(totals.billed.amount, totals.not_yet_billed.amount)),
          },
        ]}
      />
    </Card>
  );
}

function costCell({ status, charged, accrued }: Stretch): JSX.Element {
  return (
    <>
      <WorkBadge status={status} />
      {!isZero(charged) && <div>{dollars(charged)}</div>}
      {!isZero(accrued) && <div class="under">{dollars(accrued)} to come</div>}
    </>
  );
}

function billedCell({ status, charged, amount }: Stretch): JSX.Element | string | false {
  if (!isZero(charged)) return dollars(charged);
  return (
    status === 'lost' && (
      <s class="muted">
        <span class="unseen">Free, in place of </span>
        {dollars(amount)}
      </s>
    )
  );
}

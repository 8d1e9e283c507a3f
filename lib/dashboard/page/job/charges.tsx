import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { ExplainedCharge, Statement } from '../../../statements/schemas.ts';
import { dollars } from '../format.ts';
import { Card } from '../parts/layout.tsx';
import { KIND_NAMES, Quantity } from '../parts/quantity.tsx';
import { Empty } from '../parts/states.tsx';
import { LongTable, TwoLines, When } from '../parts/table.tsx';
import { StepsDialog } from './steps.tsx';

interface ChargesProps {
  statement: Statement;
  /** The charge that an invoice's line led to. */
  markedId: string | undefined;
  isOver: boolean;
}

export function Charges({ statement: { charges, totals, job_id }, markedId, isOver }: ChargesProps): JSX.Element {
  const [opened, setOpened] = useState<ExplainedCharge>();
  const holder = useRef<HTMLDivElement>(null);
  useEffect(() => holder.current?.querySelector('[aria-current]')?.scrollIntoView({ block: 'center' }), [markedId]);

  if (charges.length === 0) {
    return (
      <Card title="Charges">
        <Empty title={isOver ? 'This job cost nothing' : 'No charges yet'}>
          {isOver ? 'It left no work to pay for.' : 'A job is charged when it pauses, succeeds, fails or is cancelled.'}
        </Empty>
      </Card>
    );
  }
  const whyCell = (charge: ExplainedCharge): JSX.Element => (
    <TwoLines
      under={
        <>
          {charge.description}{' '}
          <button type="button" class="link" onClick={() => setOpened(charge)}>
            See steps
          </button>
        </>
      }
    >
      {KIND_NAMES[charge.kind]} <span class="muted">· {charge.model}</span>
    </TwoLines>
  );
  return (
    <div ref={holder}>
      <Card title="Charges">
        <LongTable
          name="Charges"
          rows={charges}
          perPage={20}
          isMarked={({ id }) => id === markedId}
          columns={[
            {
              head: 'Date (UTC)',
              class: 'tight wide-only',
              cell: ({ created_at }) => <When at={created_at} />,
            },
            { head: 'For', cell: whyCell, foot: 'Total billed' },
            { head: 'Quantity and price', class: 'tight wide-only', cell: (charge) => <Quantity of={charge} /> },
            {
              head: 'Amount',
              class: 'number',
              cell: ({ amount }) => <b>{dollars(amount)}</b>,
              foot: dollars(totals.billed.amount),
            },
          ]}
        />
      </Card>
      {opened && <StepsDialog jobId={job_id} of={opened} onClose={() => setOpened(undefined)} />}
    </div>
  );
}

import type { JSX } from 'preact';
import type { Entry, PostedPart } from '../../../prices/schemas.ts';
import { DAY_SECONDS, date, dateTime } from '../format.ts';
import { Notice } from '../parts/states.tsx';
import { Table, TwoLines } from '../parts/table.tsx';
import { readable, sentence } from '../words.ts';

export function conditionsInWords(when: Record<string, string>): string {
  return Object.entries(when)
    .map(([name, value]) => `${name.replaceAll('_', ' ')} ${value}`)
    .join(', ');
}

function moment(at: number): string {
  return at % DAY_SECONDS === 0 ? date(at) : `${dateTime(at)} UTC`;
}

function subjectOf({ model, meter, when }: Entry): string {
  return [model ?? meter ?? 'Discount', conditionsInWords(when)].filter(Boolean).join(', ');
}

function termsOf({ project_id, customer_id, from, until }: Entry): string {
  const whose = project_id ? `project ${project_id}` : customer_id ? `customer ${customer_id}` : 'everyone';
  return `for ${whose} from ${moment(from)}${until === null ? '' : ` until ${moment(until)}`}`;
}

export function entryInWords(entry: Entry): string {
  return `${subjectOf(entry)}: ${entry.description}, ${termsOf(entry)}`;
}

/** A dry run's answer. */
export function Changes({ part: { changes, warnings } }: { part: PostedPart }): JSX.Element {
  return (
    <>
      <Table
        name="Changes"
        rows={changes}
        columns={[
          { head: 'Price', cell: (entry) => <TwoLines under={sentence(termsOf(entry))}>{subjectOf(entry)}</TwoLines> },
          { head: 'Was', cell: ({ previous }) => previous?.description ?? 'None' },
          { head: 'Becomes', cell: ({ description }) => <b>{description}</b> },
        ]}
      />
      {warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          {sentence(readable(warning))}
        </Notice>
      ))}
      <p class="muted">It is kept for good. Jobs keep the prices that they have already used.</p>
    </>
  );
}

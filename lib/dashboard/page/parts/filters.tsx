import type { JSX } from 'preact';
import { useId, useState } from 'preact/hooks';
import { addMonths } from '../../../core/months.ts';
import type { Job } from '../../../core/settlement/job.ts';
import type { List } from '../../../platform/http/lists.ts';
import { monthName } from '../format.ts';
import { changeQuery } from '../state/address.ts';
import { useResource } from '../state/resource.ts';
import { useSession } from '../state/session.ts';
import { Suggestions } from './form.tsx';

/** The projects of the latest jobs. */
export function useRecentProjects(isWanted: boolean): string[] {
  const jobs = useResource<List<Job>>(isWanted ? '/fine_tuning/jobs?limit=100' : null).data?.data ?? [];
  return [...new Set(jobs.flatMap((job) => job.project_id ?? []))].sort();
}

/** For an operator. It suggests recent projects, and takes any other. */
export function ProjectFilter({ project }: { project: string | undefined }): JSX.Element | null {
  const [isUsed, setUsed] = useState(false);
  const recent = useRecentProjects(isUsed);
  const listId = useId();
  if (useSession().projectId !== null) return null;
  return (
    <>
      <input
        type="text"
        class="filter"
        aria-label="Project"
        placeholder="All projects"
        list={listId}
        spellcheck={false}
        ref={(input) => {
          if (input && input !== document.activeElement) input.value = project ?? '';
        }}
        onFocus={() => setUsed(true)}
        onChange={(event) => changeQuery({ project: event.currentTarget.value.trim() })}
      />
      <Suggestions id={listId} values={recent} />
    </>
  );
}

/** The month that the address asks for, if it is one. */
export function askedMonth(asked: string | undefined, otherwise: string): string {
  return asked && /^2\d{3}-(0[1-9]|1[0-2])$/.test(asked) ? asked : otherwise;
}

export function MonthFilter({ month, latest }: { month: string; latest: string }): JSX.Element {
  const step = (months: number) => (): void => changeQuery({ month: addMonths(month, months) });
  const isLatest = month >= latest;
  return (
    <div class="stepper">
      <button type="button" aria-label="Previous month" onClick={step(-1)}>
        ‹
      </button>
      <span role="status">{monthName(month)}</span>
      <button type="button" aria-label="Next month" aria-disabled={isLatest} onClick={isLatest ? undefined : step(1)}>
        ›
      </button>
    </div>
  );
}

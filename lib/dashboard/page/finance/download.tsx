import type { JSX } from 'preact';
import { Failure } from '../parts/states.tsx';
import { useAction } from '../state/action.ts';
import { withQuery } from '../state/address.ts';
import { request } from '../state/api.ts';

/** Long enough for the browser to have begun saving. */
const KEEP_FILE_MS = 60_000;

interface Download {
  target: string;
  fileName: string;
}

export function DownloadButton({ children, ...wanted }: Download & { children: string }): JSX.Element {
  const action = useAction();
  return (
    <>
      <button type="button" class="button" aria-busy={action.isBusy} onClick={() => action.run(() => download(wanted))}>
        {children}
      </button>
      <Failure error={action.error} />
    </>
  );
}

/** A CSV file comes in parts. Nothing is saved unless every part came: one that is short of lines would look whole. */
async function download({ target, fileName }: Download): Promise<void> {
  const parts: Blob[] = [];
  for (let part: string | null = fileName.endsWith('.csv') ? 'first' : ''; part !== null; ) {
    const response = await request(withQuery(target, { part }));
    parts.push(await response.blob());
    part = response.headers.get('x-next-part');
  }
  const href = URL.createObjectURL(new Blob(parts, { type: parts[0]?.type ?? '' }));
  Object.assign(document.createElement('a'), { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_FILE_MS);
}

import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { useSignal } from '../state/signals.ts';

const SHOWN_MS = 4000;

/** Says for a moment what was just done. */
export function Toast(): JSX.Element {
  const [done, setDone] = useState<{ text: string }>();
  useSignal('done', (text) => setDone({ text }));
  useEffect(() => {
    const timer = setTimeout(setDone, SHOWN_MS, undefined);
    return () => clearTimeout(timer);
  }, [done]);
  return (
    <div class="toast" aria-live="polite">
      {done?.text}
    </div>
  );
}

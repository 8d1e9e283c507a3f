import type { JSX } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { CallerObject } from '../../keys/me.ts';
import { SignIn } from './pages/sign-in.tsx';
import { Loaded } from './parts/states.tsx';
import { Shell } from './shell.tsx';
import { useResource } from './state/resource.ts';
import { SessionContext, SIGNED_OUT, storedKey } from './state/session.ts';

export function App(): JSX.Element {
  const [signedOut, setSignedOut] = useState(storedKey() === null ? { reason: '' } : undefined);
  useEffect(() => {
    const onSignedOut = (event: Event): void => setSignedOut({ reason: (event as CustomEvent<string>).detail });
    addEventListener(SIGNED_OUT, onSignedOut);
    return () => removeEventListener(SIGNED_OUT, onSignedOut);
  }, []);
  return signedOut ? <SignIn reason={signedOut.reason} onSignedIn={() => setSignedOut(undefined)} /> : <SignedIn />;
}

function SignedIn(): JSX.Element {
  const caller = useResource<CallerObject>('/billing/me');
  const session = useMemo(() => {
    if (!caller.data) return undefined;
    const aheadSeconds = caller.data.now - Date.now() / 1000;
    return { projectId: caller.data.project_id, now: () => Math.floor(Date.now() / 1000 + aheadSeconds) };
  }, [caller.data]);
  if (!session) {
    return (
      <main class="centred">
        <h1 class="unseen">RFT Billing</h1>
        <Loaded resource={caller}>{() => null}</Loaded>
      </main>
    );
  }
  return (
    <SessionContext.Provider value={session}>
      <Shell />
    </SessionContext.Provider>
  );
}

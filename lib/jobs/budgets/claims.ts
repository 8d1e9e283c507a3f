/* How a pool decides on a request to set money aside for a job, or to free it. Both change only the entry's earmark. */

import type { Picodollars } from '../../core/money/money.ts';
import { withEarmarkReplaced } from './earmarks.ts';
import type { Earmark } from './pools.ts';
import type { Decision, Situation } from './requests.ts';
import { roomIn } from './shared-budgets.ts';

export interface Claim {
  kind: 'claim';
  /** What each budget must have left. A job that is not free needs something, even if its estimate is nothing. */
  needs: Picodollars;
  /** What to set aside. Without it, the claim only asks whether there is room. */
  earmark: Earmark | undefined;
}

/** With neither of its conditions, it frees any earmark. */
export interface Release {
  kind: 'release';
  /** Undoes only the claim of the earmark with this id. Another request for the job may have replaced that earmark. */
  undoes?: string | undefined;
  /** Frees only an earmark that has lapsed by this time. */
  lapsedBy?: number;
}

export function decideClaim({ needs, earmark }: Claim, situation: Situation): Decision {
  const { old } = situation;
  // A write that seemed to fail may have been stored.
  if (earmark && old.earmark?.id === earmark.id) return {};
  const shortage = shortageFor(needs, situation);
  if (shortage || !earmark) return shortage ?? {};
  const amount = BigInt(earmark.amount);
  const former = old.earmark && {
    earmark: { ...old.earmark, former: undefined },
    setAside: String(old.figures.setAside),
  };
  return {
    entry: withEarmarkReplaced(old, amount > 0n ? { ...earmark, ...(former && { former }) } : undefined, amount),
  };
}

/** A job may always keep what is already set aside for it, so that asking again is safe. */
function shortageFor(needs: Picodollars, { budgets, others, old }: Situation): Decision | undefined {
  if (needs <= old.figures.setAside) return undefined;
  const [least] = budgets
    .map((budget) => roomIn(budget, others, old.figures))
    .map(({ kind, limit, spent, reserved, allowed }) => ({ kind, most: limit - spent - reserved, allowed }))
    .filter(({ most, allowed }) => most - allowed < needs)
    .sort((a, b) => Number(a.most - b.most));
  if (!least) return undefined;
  const isUnsure = least.most >= needs;
  return { tooLittle: { kind: least.kind, amount: least.most - (isUnsure ? least.allowed : 0n) }, isUnsure };
}

export function decideRelease({ undoes, lapsedBy = Infinity }: Release, { old }: Situation): Decision {
  const { earmark } = old;
  if (!earmark || earmark.until > lapsedBy || (undoes !== undefined && undoes !== earmark.id)) return {};
  const former = undoes === undefined ? undefined : earmark.former;
  return { entry: withEarmarkReplaced(old, former?.earmark, BigInt(former?.setAside ?? 0)) };
}

import { billingEvents, type Claim, claimOf } from '../core/lineage/claim.ts';
import { pathTo } from '../core/lineage/path.ts';
import { comparePositions, type Position } from '../core/lineage/position.ts';
import { NO_USAGE, type Usage, type Work } from '../core/metering/usage.ts';
import { emptyLinesOf, type Line, lineKeyOf, linesOf } from '../core/pricing/lines.ts';
import { turnOf } from '../core/settlement/account.ts';
import { differencesOf } from '../core/settlement/charge.ts';
import type { History } from '../jobs/history.ts';

/** A line that has a price, and the reports that its charges have paid for. */
export interface PaidLine {
  kind: Line['kind'];
  of(usage: Usage): bigint;
  paid: ReadonlySet<Work>;
}

const NOTHING: ReadonlySet<Work> = new Set();

export function workOf({ path, unfinished }: Claim): Set<Work> {
  return new Set<Work>(unfinished ? [...path.reports, unfinished] : path.reports);
}

/** Lines can be paid up to different places: grader tokens wait for the end of training, and time does not. */
export function paidLines({ facts, account, charges, prices }: History): PaidLine[] {
  const settled = billingEvents(facts).find((event) => turnOf(event) === account.settled?.turn);
  const claim = settled && claimOf(facts, settled);
  const claimed = claim ? workOf(claim) : NOTHING;
  const paths = new Map<string, ReadonlySet<Work>>();

  function paidTo(end: Position): ReadonlySet<Work> {
    if (claim && comparePositions(end, claim.ends[0]) === 0) return claimed;
    const key = `${end.attempt} ${end.step}`;
    const work = paths.get(key) ?? new Set(pathTo(facts, end).reports);
    paths.set(key, work);
    return work;
  }

  if (!prices) return [];
  const due = differencesOf(linesOf(claim?.usage ?? NO_USAGE, prices), account.lines, prices);
  return emptyLinesOf(prices)
    .filter(({ isPriced }) => isPriced)
    .map(({ key, kind }) => {
      const of = (usage: Usage): bigint => linesOf(usage, prices).find((line) => line.key === key)?.cents ?? 0n;
      const latest = charges.findLast((charge) => lineKeyOf(charge) === key);
      // A billing event that changes no quantity makes no charge, though it may move the line to another path.
      const isPaidUp = !due.some((line) => line.key === key);
      return { kind, of, paid: isPaidUp ? claimed : latest ? paidTo(latest.paid_to) : NOTHING };
    });
}

/** Tells the status of a report's time. */
export function statusReader(
  kept: ReadonlySet<Work>,
  lines: readonly PaidLine[],
): (work: Work) => 'billed' | 'not_yet_billed' | 'lost' {
  const paid = lines.find(({ kind }) => kind === 'compute')?.paid ?? NOTHING;
  return (work) => (!kept.has(work) ? 'lost' : paid.has(work) ? 'billed' : 'not_yet_billed');
}

import { billingEvents, type Claim, claimOf } from '../core/lineage/claim.ts';
import { pathTo } from '../core/lineage/path.ts';
import { comparePositions, type Position } from '../core/lineage/position.ts';
import { sumWork, type Usage, type Work } from '../core/metering/usage.ts';
import type { JobPrices } from '../core/pricing/job-prices.ts';
import { computeLine, graderLines, type Line } from '../core/pricing/lines.ts';
import { turnOf } from '../core/settlement/account.ts';
import { differenceOf } from '../core/settlement/charge.ts';
import type { History } from '../jobs/history.ts';

/** A line that has a price, and the reports that its charges have paid for. */
export interface PaidLine {
  kind: Line['kind'];
  of(usage: Usage): Line;
  paid: ReadonlySet<Work>;
}

const NOTHING: ReadonlySet<Work> = new Set();

export function workOf({ path, unfinished }: Claim): Set<Work> {
  return new Set<Work>(unfinished ? [...path.reports, unfinished] : path.reports);
}

/** Lines can be paid up to different places: grader tokens wait for the end of training, and time does not. */
export function paidLines({ facts, account, charges, prices, standing }: History): PaidLine[] {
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

  return (prices ? pricedLines(prices) : []).map((of) => {
    const line = of(claim?.usage ?? sumWork([]));
    const latest = charges.findLast(({ kind, model }) => kind === line.kind && model === line.model);
    // A billing event that changes no quantity makes no charge, though it may move the line to another path.
    const isPaidUp = !differenceOf(line, account.lines, standing.currency);
    return { kind: line.kind, of, paid: isPaidUp ? claimed : latest ? paidTo(latest.paid_to) : NOTHING };
  });
}

function pricedLines(prices: JobPrices): PaidLine['of'][] {
  const byModel = Map.groupBy(
    prices.graders.filter(({ rates }) => rates),
    ({ model }) => model,
  );
  return [
    ...(prices.compute.rates ? [(usage: Usage) => computeLine(usage, prices)] : []),
    ...[...byModel.values()].map((graders) => (usage: Usage) => graderLines(usage, { ...prices, graders })[0] as Line),
  ];
}

/** Tells the status of a report's time. */
export function statusReader(
  kept: ReadonlySet<Work>,
  lines: readonly PaidLine[],
): (work: Work) => 'billed' | 'not_yet_billed' | 'lost' {
  const paid = lines.find(({ kind }) => kind === 'compute')?.paid ?? NOTHING;
  return (work) => (!kept.has(work) ? 'lost' : paid.has(work) ? 'billed' : 'not_yet_billed');
}

import { MAX_GRADERS } from '../core/events/work-fields.ts';
import type { GraderEntry } from './grader-call.ts';
import { MOST_TOKENS, NO_COUNT, odditiesOf } from './oddities.ts';
import { bytesOf, type Counts, countsOf, formOf, isRecord, sum, trimmed, type Usage } from './usage-object.ts';
import type { Warn } from './warnings.ts';

/** Sixteen usage objects of this size leave half of an event's 64 KB for the rest. */
const MOST_USAGE_BYTES = 2000;

/** Adds up the entries that billing would read and price alike. A sum that is full goes on in another entry. */
export function summed(entries: readonly GraderEntry[]): GraderEntry[] {
  const sums: { entry: GraderEntry; tokens: number }[] = [];
  const latest = new Map<string, (typeof sums)[number]>();
  for (const entry of entries) {
    const counts = countsOf(countedIn(entry));
    const oddities = odditiesOf(countedIn(entry), counts);
    const dimensions = Object.entries(entry.dimensions ?? {}).sort();
    const kind = JSON.stringify([entry.model, entry.name, dimensions, formOf(entry.usage), oddities]);
    // Billing holds these whatever their size, so they share one entry.
    const tokens = oddities.includes(NO_COUNT) ? 0 : tokensIn(counts);
    const known = latest.get(kind);
    if (known && known.tokens + tokens <= MOST_TOKENS) {
      known.entry = sum(known.entry, entry);
      known.tokens += tokens;
    } else {
      const begun = { entry, tokens };
      sums.push(begun);
      latest.set(kind, begun);
    }
  }
  return sums.map(({ entry }) => entry);
}

/** Adds up the entries and makes them fit in one report. It warns of all that it has to leave out, except names. */
export function fitted(entries: readonly GraderEntry[], warn: Warn): GraderEntry[] {
  let sums = summed(entries);
  // Names only explain a bill. Where there are too many for one report, they go and the tokens stay.
  if (sums.length > MAX_GRADERS) sums = summed(sums.map(({ name: _, ...entry }) => entry));
  sums = sums.map((entry) => {
    if (!isTooLong(entry)) return entry;
    warn(`The usage of ${entry.model} is longer than ${MOST_USAGE_BYTES} bytes, so its longest fields are left out.`);
    return { ...entry, usage: trimmed(countedIn(entry), MOST_USAGE_BYTES - 1) };
  });
  if (sums.length <= MAX_GRADERS) return sums;
  const largestFirst = sums.toSorted((a, b) => tokensIn(countsOf(countedIn(b))) - tokensIn(countsOf(countedIn(a))));
  const leftOut = JSON.stringify(largestFirst.splice(MAX_GRADERS));
  warn(`One report holds ${MAX_GRADERS} graders that are priced apart. The smallest will not be billed: ${leftOut}`);
  return largestFirst;
}

/** True if the entries add up to one report in which no count is lower than it was in any of them. */
export function addUpWithoutLoss(entries: readonly GraderEntry[]): boolean {
  const sums = summed(entries);
  const mayBeNegative = entries.map(countedIn).some((usage) => odditiesOf(usage, countsOf(usage)).includes(NO_COUNT));
  return sums.length <= MAX_GRADERS && !sums.some(isTooLong) && !mayBeNegative;
}

/** An entry has a provider's usage object, or else counts of its own. */
function countedIn({ usage, model: _model, name: _name, dimensions: _dimensions, ...counts }: GraderEntry): Usage {
  return isRecord(usage) ? usage : counts;
}

function tokensIn({ prompt, completion, total = 0 }: Counts): number {
  return Math.max(prompt + completion, total);
}

function isTooLong({ usage }: GraderEntry): boolean {
  return usage != null && bytesOf(usage) > MOST_USAGE_BYTES;
}

/* The simulated platform's logs, each billed whole as the `bill` command does it. No queue and no faults, so it is fast. */
import { builtInPriceBook, priceBookSchema } from '../../lib/core/pricing/price-book.ts';
import { admit, billLog } from '../../lib/core/settlement/bill.ts';
import { readEvent } from '../../lib/input/event.ts';
import { bookOf, payerOf, someTariff } from '../support/platform/tariffs.ts';
import { someTraits } from '../support/platform/traits.ts';
import { simulateJob } from '../support/platform.ts';
import { seeded } from '../support/random.ts';
import { assertBilledRight, assertCured, assertRightOrFlagged, assertUnflagged, flagsOf } from '../support/truth.ts';
import { assertAccountedFor } from './accounted.ts';
import { kindsUnder, MISREPORTS, misreportedJob } from './misreports/index.ts';

const book = builtInPriceBook();

export const KINDS = Object.keys(MISREPORTS).filter((kind) => !MISREPORTS[kind].needsArrivalTimes);

/** The bill of one job's log, with the reasons why any of its lines were refused. */
export function billed(events, terms = {}) {
  const log = new Map();
  const refused = events.flatMap((value) => {
    const { event, reason } = readEvent(JSON.parse(JSON.stringify(value)));
    return reason ?? admit(log, event) ?? [];
  });
  const [bill] = billLog(log, { book, now: Date.UTC(2026, 5), gradersBilled: 'after_training', ...terms });
  assertAccountedFor([...log.get(bill.job.id).values()], bill);
  return { job: bill.job, charges: bill.charges, flags: flagsOf(bill.job, refused) };
}

const JOB = { jobId: 'job', projectId: 'proj-a' };

function termsOf(tariff) {
  return { book: priceBookSchema.parse(bookOf(tariff)), customerId: payerOf(tariff, JOB.projectId) };
}

function honestDraw(seed) {
  const random = seeded(seed);
  const tariff = someTariff(random);
  const traits = someTraits(random, tariff);
  const job = simulateJob(random, { ...JOB, burst: random.pick([4, 12, 30]), traits, tariff });
  return { job, sent: random.shuffled(job.events), terms: termsOf(tariff) };
}

/** Seeds take the kinds of misreport in turn. */
function misreportedDraw(seed) {
  const random = seeded(seed);
  const kind = KINDS[seed % KINDS.length];
  let tariff = someTariff(random);
  while (!kindsUnder(tariff).includes(kind)) tariff = someTariff(random);
  const job = misreportedJob(random, kind, { ...JOB, tariff });
  const terms = {
    ...termsOf(tariff),
    gradersBilled: random.pick(['after_training', 'each_settlement']),
    ...(random.chance(0.5) && { giveUpAfterMs: 0 }),
  };
  return { job, sent: random.chance(0.5) ? job.events : random.shuffled(job.events), terms };
}

export function billHonestJob(seed) {
  const { job: honest, sent, terms } = honestDraw(seed);
  const { job, charges, flags } = billed(sent, terms);
  assertBilledRight(job, charges, honest.truth);
  assertUnflagged(flags, honest.truth);
}

export function billMisreportedJob(seed) {
  const { job: misreported, sent, terms } = misreportedDraw(seed);
  const { job, charges, flags } = billed(sent, terms);
  assertRightOrFlagged(job, charges, flags, misreported);
  if (!misreported.cure) return;
  const cured = billed([...sent, ...misreported.cure], terms);
  assertCured(cured.job, cured.charges, misreported);
}

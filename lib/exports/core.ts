/* `rft-billing/core`: the billing rules, with no AWS and no clock. */
import * as z from 'zod';
import { builtInPriceBook, type PriceBookInput, priceBookSchema } from '../core/pricing/price-book.ts';
import { admitAny, billLog, type Logs } from '../core/settlement/bill.ts';
import type { Charge } from '../core/settlement/charge.ts';
import type { Job } from '../core/settlement/job.ts';
import type { GradersBilled } from '../core/settlement/terms.ts';
import { billUsage, type UsageBill } from '../core/usage/bill.ts';
import { readEvent } from '../input/event.ts';
import { check, inWords } from '../input/explain.ts';
import { settingsSchema } from '../platform/settings.ts';

export type { Charge, GradersBilled, Job, PriceBookInput };

export interface BillOptions {
  /** @default the built-in list prices */
  priceBook?: PriceBookInput;
  /** @default 'after_training' */
  gradersBilled?: GradersBilled;
}

export interface Bills extends UsageBill {
  jobs: (Job & { charges: Charge[] })[];
  /** Events that are wrong, or in conflict with an earlier one. The rest are billed. */
  refused: { index: number; reason: string }[];
}

const optionsSchema = z.strictObject({
  priceBook: priceBookSchema.optional(),
  gradersBilled: settingsSchema.shape.gradersBilled,
});

/** Bills events, in any order, as `rft-billing bill --json` does. Throws only where the options are wrong. */
export function billEvents(events: Iterable<unknown>, options: BillOptions = {}): Bills {
  const checked = check(optionsSchema, options, 'The options');
  if (checked.problems) throw new Error(inWords(checked.problems));
  const { priceBook: book = builtInPriceBook(), gradersBilled } = checked.value;

  const logs: Logs = { log: new Map(), usage: new Map() };
  const refused = [...events].flatMap((value, index) => {
    const { event, reason: wrong } = readEvent(value);
    const reason = event ? admitAny(logs, event) : wrong;
    return reason === undefined ? [] : [{ index, reason }];
  });
  // The time dates only what reconciliation charges, and nothing is reconciled here.
  const bills = billLog(logs.log, { book, gradersBilled, now: 0 });
  return { jobs: [...bills].map(({ job, charges }) => ({ ...job, charges })), ...billUsage(logs.usage, book), refused };
}

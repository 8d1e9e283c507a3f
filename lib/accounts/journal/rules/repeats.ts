/* A repeating credit: starting it, stopping it, and making its grant for each month. */
import { toCents } from '../../../core/money/money.ts';
import { monthAt } from '../../../core/months.ts';
import { type Day, dayAt } from '../../ledger/days.ts';
import { monthFor } from '../books.ts';
import type { Draft } from '../draft.ts';
import type { Credit } from '../entries.ts';
import { grantsDue } from '../grant-dates.ts';
import { creditKey, enterCredit } from './credit.ts';

/** A repeating credit without a `startsOn` starts with the month in which it is granted. */
export function firstDayOf({ startsOn, createdAt }: Credit): Day {
  return startsOn ?? `${monthAt(createdAt)}-01`;
}

/** Starts a repeating credit or, given its reversal, stops it. Either happens once for its id. */
export async function enterRepeat(draft: Draft, credit: Credit): Promise<void> {
  const { books } = draft;
  const { id, kind, amount, currency, reverses, expiresOn: stopsOn } = credit;
  if (await draft.read(creditKey(id))) return;
  draft.write(creditKey(id), credit);
  if (reverses) books.repeats = books.repeats.filter((repeat) => repeat.id !== reverses);
  else books.repeats.push({ id, kind, cents: toCents(amount, currency), nextOn: firstDayOf(credit), stopsOn });
  await renewGrants(draft);
}

/** Makes the grants of repeating credits that have begun by `day`. Each is booked in its own month. */
export async function renewGrants(draft: Draft, day: Day = dayAt(draft.now)): Promise<void> {
  const { books } = draft;
  for (const repeat of books.repeats) {
    for (const { id, startsOn, expiresOn } of grantsDue(repeat, day, 0)) {
      const credit = (await draft.read<Credit>(creditKey(repeat.id))) as Credit;
      const createdAt = Date.parse(repeat.nextOn);
      const grant = { ...credit, id, startsOn, expiresOn, createdAt };
      await enterCredit(draft, grant, monthFor(books, createdAt));
      repeat.nextOn = expiresOn;
    }
  }
  books.repeats = books.repeats.filter(({ nextOn, stopsOn }) => nextOn !== stopsOn);
}

import { expect, test } from 'vitest';
import { closeMonths } from '../../lib/accounts/month-end/close-months.ts';
import { aCharge, openOffice } from './office.ts';

/** Closes the due months, and has `intrude` run just before the closer's call of this number. False if it made fewer. */
async function closeWith({ services }, callNumber, intrude) {
  let calls = 0;
  const interrupted = Object.entries(services.table).map(([name, call]) => [
    name,
    async (...asked) => {
      if (calls++ === callNumber) await intrude();
      return call(...asked);
    },
  ]);
  await closeMonths({ ...services, table: Object.fromEntries(interrupted) }, 'proj-1');
  return calls > callNumber;
}

async function twoMonthsDue() {
  const office = await openOffice();
  await office.book(aCharge('january', '2026-01-10', '1.00'), aCharge('february', '2026-02-10', '2.00'));
  office.setTime('2026-03-03');
  return office;
}

async function jobsInvoiced(office) {
  await office.reconcileAt('2026-04-03');
  return (await office.invoices()).flatMap(({ lines }) => lines.map((line) => line.job_id)).sort();
}

test('a charge that lands at any moment of a closing is invoiced once', async () => {
  let moment = 0;
  for (; ; moment++) {
    const office = await twoMonthsDue();
    if (!(await closeWith(office, moment, () => office.book(aCharge('racer', '2026-01-20', '4.00'))))) break;
    expect(await jobsInvoiced(office), `call ${moment}`).toEqual(['february', 'january', 'racer']);
  }
  expect(moment).toBeGreaterThan(20);
});

test('a rival that starts at any moment of a closing, and dies at any moment of its own, loses no invoice', async () => {
  const death = new Error('The rival died.');
  const die = () => Promise.reject(death);
  for (let moment = 0; moment < 24; moment++) {
    for (let lastCall = 0; lastCall < 32; lastCall++) {
      const office = await twoMonthsDue();
      await closeWith(office, moment, async () => {
        // So that the two may be closing different months.
        await office.book(aCharge('december', '2025-12-10', '4.00'));
        await closeWith(office, lastCall, die).catch((error) => expect(error).toBe(death));
      });
      expect(await jobsInvoiced(office), `calls ${moment} and ${lastCall}`).toEqual([
        'december',
        'february',
        'january',
      ]);
    }
  }
});

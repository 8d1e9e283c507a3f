import { isDeepStrictEqual } from 'node:util';
import { type Cents, type Currency, sumCents, toCents } from '../money/money.ts';
import { computeCents, graderCents } from '../pricing/lines.ts';
import { moneyText } from '../wording.ts';
import type { Account } from './account.ts';
import { addCharge, type Charge, type ChargedLine } from './charge.ts';
import type { Settlement } from './settlement.ts';

/** A `mismatch` is billing disagreeing with itself. A `suspect` report is billed as sent, and looks careless. */
export interface Finding {
  kind: 'mismatch' | 'suspect';
  code: string;
  reason: string;
}

/** `settlement` is from all the job's facts. `ledger` holds the ledger's entry for each of `charges`. */
export function mismatchesOf(
  account: Account,
  settlement: Settlement,
  charges: readonly Charge[],
  ledger: readonly (Charge | undefined)[],
): Finding[] {
  const findings: Finding[] = [];
  const mismatch = (code: string, reason: string): unknown => findings.push({ kind: 'mismatch', code, reason });
  const { currency } = settlement;
  const charged = moneyText(sumCents(account.lines, currency), currency);

  const isMispriced = account.lines.some(
    (line) => toCents(line.amount, currency) !== centsFor(line, account, currency),
  );
  if (settlement.charges.length > 0 || settlement.gradersDue || isMispriced) {
    mismatch(
      'facts',
      `The job's record counts ${account.chargeCount} charges of ${charged} in all, which is not what its facts come to.`,
    );
  }
  const summed = charges.reduce<ChargedLine[]>(addCharge, []);
  if (charges.length !== account.chargeCount || !isDeepStrictEqual(summed, account.lines)) {
    const found = `${charges.length} charges of ${moneyText(sumCents(charges, currency), currency)} in all are stored`;
    mismatch('charges', `${found}, and the job's record counts ${account.chargeCount} of ${charged}.`);
  }
  const unposted = charges.filter((charge, index) => !isDeepStrictEqual(charge, ledger[index]));
  if (unposted.length > 0) {
    mismatch(
      'ledger',
      `The ledger lacks or differs on ${unposted.length} of the job's charges, first ${unposted[0]?.id}.`,
    );
  }
  return findings;
}

function centsFor(line: ChargedLine, { prices }: Account, currency: Currency): Cents | undefined {
  if (line.kind === 'compute')
    return prices?.compute.rates ? computeCents(line.seconds, prices.compute.rates, currency) : undefined;
  const rates = prices?.graders.find(({ model }) => model === line.model)?.rates;
  return rates ? graderCents(line, rates, currency) : undefined;
}

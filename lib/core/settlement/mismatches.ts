import { isDeepStrictEqual } from 'node:util';
import { sumCents } from '../money/money.ts';
import { moneyText } from '../wording.ts';
import type { Account } from './account.ts';
import { addCharge, type Charge, type ChargedLine, isMispriced } from './charge.ts';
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

  const hasWrongAmount = account.lines.some((line) => isMispriced(line, account.prices));
  if (settlement.charges.length > 0 || settlement.gradersDue || hasWrongAmount) {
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

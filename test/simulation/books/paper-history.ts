/* A customer's history, drawn at random and carried out by the journal's rules alone. It takes about a millisecond. */
import { creditOf } from '../../../lib/accounts/journal/books.ts';
import { mostToPayOut, payOut } from '../../../lib/accounts/journal/rules/credit.ts';
import { issueCreditNote } from '../../../lib/accounts/journal/rules/credit-notes.ts';
import { markInvoice, pay, payDueFromCredit, reversePayment } from '../../../lib/accounts/journal/rules/payments.ts';
import { least } from '../../../lib/core/money/money.ts';
import { seeded } from '../../support/random.ts';
import { assertLawFour } from './law-four.ts';
import { HEADING, OCCASION, paperBooks } from './paper-books.ts';

/** Checks law 4 on one history. */
export async function correctOnPaper(seed) {
  return { figures: { strictOnPaper: Number(await assertLawFour(await paperHistory(seeded(seed)))) } };
}

async function paperHistory(random) {
  const books = paperBooks('acme');
  const { draft } = books;
  const [credits, invoices] = [new Map(), []];
  const isPrepaid = random.chance(0.4);
  const amount = (most) => BigInt(random.int(1, most)) * 1000n;
  const kind = () => random.pick(['goodwill', 'prepaid']);
  const credit = (fields) => books.credit(credits.set(fields.id, fields).get(fields.id));
  const onAnInvoice = (act) => (id) => invoices.length > 0 && act(random.pick(invoices), id);

  const grant = (id) => credit({ id, kind: kind(), cents: amount(15) });
  async function invoice() {
    const charges = amount(20);
    invoices.push({ standing: await books.invoice(charges), charges });
  }
  const correct = onAnInvoice(async () => {
    const corrected = invoices.filter(({ charges }) => charges > 0n && random.chance(0.6)).reverse();
    const shares = new Map();
    let charges = 0n;
    for (const each of corrected) {
      const cents = least(each.charges, amount(random.pick([5, 20])));
      shares.set(each.standing.number, [{ day: `${HEADING.month}-01`, cents }]);
      each.charges -= cents;
      charges -= cents;
    }
    if (charges < 0n) await issueCreditNote(draft, { ...HEADING, charges }, shares);
  });
  const others = [
    grant,
    (id) => credit({ id, kind: kind(), cents: -amount(10) }),
    () => {
      const { id, kind, cents } = random.pick([...credits.values()].filter(({ reverses }) => !reverses)) ?? {};
      return id && credit({ id: `${id}!reversal`, kind, cents: -cents, reverses: id });
    },
    ...[4, 15].map((most) => onAnInvoice(({ standing }, id) => pay(draft, standing, id, amount(most), OCCASION))),
    onAnInvoice(
      ({ standing }) =>
        standing.payments[0] && reversePayment(draft, standing, random.pick(standing.payments), OCCASION),
    ),
    ...['paid', 'void', 'void', 'open'].map((status) =>
      onAnInvoice(({ standing }) => markInvoice(draft, standing, status, OCCASION)),
    ),
    (id) => mostToPayOut(draft) > 0n && payOut(draft, id, least(mostToPayOut(draft), amount(10)), OCCASION),
  ].filter(() => random.chance(0.7));
  const any = (most) => Array.from({ length: random.int(0, most) }, () => random.pick([invoice, correct, ...others]));

  const opening = Array(random.int(0, 2)).fill(grant);
  for (const [index, step] of [...opening, invoice, ...any(10), correct, ...any(6)].entries()) {
    const before = creditOf(draft.books).prepaid;
    await step(`step-${index}`);
    if (isPrepaid && creditOf(draft.books).prepaid > before) await payDueFromCredit(draft);
  }
  const entries = books.entries();
  const ids = entries.filter(({ type }) => type === 'invoice').map(({ invoice_id }) => invoice_id);
  return {
    customerId: 'acme',
    entries,
    credits,
    rightCharges: new Map(ids.map((id, at) => [id, invoices[at].charges])),
  };
}

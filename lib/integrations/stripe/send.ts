import type Stripe from 'stripe';
import { closeItem, raiseItem, readItem } from '../../attention/items.ts';
import { formatDecimal, toPicodollars } from '../../core/money/money.ts';
import { HOUR_MS } from '../../core/time.ts';
import { moneyText } from '../../core/wording.ts';
import { type ClosedInvoice, readInvoice } from '../../ledger/closed-invoices.ts';
import type { Services } from '../../platform/services.ts';
import type { Table } from '../../platform/table/table.ts';
import { amendDelivery, type Delivery, type DeliveryMessage, finishDelivery, readDelivery } from '../deliveries.ts';
import { type ConnectToStripe, problemIn, StripeProblem, unlessMissing } from './client.ts';
import { discardDraft, finalizeDraft, isOutdated, makeDraft, sweepDrafts } from './drafts.ts';
import { stripePlaces } from './items.ts';
import { problemId, type StripeWork } from './status.ts';

const LOOK_AGAIN_MS = HOUR_MS;
/** Replacing a draft takes five. */
const MOST_STEPS = 20;

/**
 * Makes an invoice into exactly one Stripe invoice. Idempotency keys cannot promise that: Stripe may forget one after a
 * day, and replays a 500 under it. So each try fills a draft of its own, a conditional write chooses one draft, and only
 * that one is ever finalized. Another is chosen only once Stripe has deleted it, which Stripe does only to a draft.
 */
export async function sendToStripe(
  services: Services,
  connect: ConnectToStripe,
  message: DeliveryMessage,
): Promise<void> {
  const { table, settings } = services;
  const [delivery, invoice, item] = await Promise.all([
    readDelivery<StripeWork>(table, message),
    readInvoice(table, message.id),
    readItem(table, problemId(message)),
  ]);
  if (!delivery || !invoice) return;
  // Whoever dismissed it may have collected the money in another way.
  if (item?.closed === 'dismissed') return void (await amendDelivery(table, message, () => ({ dueAt: null })));
  try {
    if (!settings.stripeSecretId) throw new StripeProblem('Stripe has been turned off since the invoice closed.');
    await advance(table, await connect(settings.stripeSecretId), invoice, delivery);
  } catch (error) {
    const problem = problemIn(error);
    if (!problem) throw error;
    if (!delivery.done && (await raise(services, invoice, message, problem))) return;
  }
  // Before it is finished, for nothing looks at it afterwards, and again after, for a rival may have raised it between.
  await closeItem(table, problemId(message), 'mended');
  await finishDelivery(table, message);
  await closeItem(table, problemId(message), 'mended');
}

async function advance(
  table: Table,
  stripe: Stripe,
  invoice: ClosedInvoice,
  delivery: Delivery<StripeWork>,
): Promise<void> {
  const { message, work, done } = delivery;
  const find = async (id: string | null): Promise<Stripe.Invoice | undefined> =>
    id ? unlessMissing(stripe.invoices.retrieve(id)) : undefined;
  let { chosen } = work;
  let theirs = await find(chosen);
  for (let step = 0; step < MOST_STEPS; step++) {
    if (!theirs) {
      if (done) return;
      chosen = chosen ? await choose(table, message, chosen, null) : await chooseDraft(table, stripe, invoice, message);
      theirs = await find(chosen);
    } else if (theirs.status !== 'draft') {
      await sweepDrafts(stripe, invoice, theirs);
      return checkTotal(invoice, theirs);
    } else if (await isOutdated(table, invoice, theirs)) {
      theirs = await discardDraft(stripe, invoice, theirs);
    } else {
      checkTotal(invoice, theirs);
      theirs = await finalizeDraft(stripe, theirs);
    }
  }
  throw new Error(`The draft of ${message.id} kept changing.`);
}

/** Gives the draft that won, which may be a rival's. */
async function chooseDraft(
  table: Table,
  stripe: Stripe,
  invoice: ClosedInvoice,
  message: DeliveryMessage,
): Promise<string | null> {
  const own = await makeDraft(table, stripe, invoice);
  const chosen = await choose(table, message, null, own);
  if (chosen !== own) await unlessMissing(stripe.invoices.del(own));
  return chosen;
}

/** Changes the choice, unless a rival has. Gives the one that stands. */
async function choose(
  table: Table,
  message: DeliveryMessage,
  from: string | null,
  to: string | null,
): Promise<string | null> {
  const after = await amendDelivery<StripeWork>(table, message, ({ work }) =>
    work.chosen === from ? { work: { chosen: to } } : undefined,
  );
  return after?.work.chosen ?? null;
}

/** Tax that Stripe adds on top is its own affair. */
function checkTotal(invoice: ClosedInvoice, { id, status, total, total_taxes }: Stripe.Invoice): void {
  const added = (total_taxes ?? []).filter(({ tax_behavior }) => tax_behavior === 'exclusive');
  const units = added.reduce((rest, { amount }) => rest - BigInt(amount), BigInt(total));
  const beforeTax = formatDecimal(units, stripePlaces(invoice.currency));
  if (toPicodollars(beforeTax) === toPicodollars(invoice.total)) return;
  const cure =
    status === 'draft'
      ? 'It is still a draft: mend it in Stripe, or delete it there to have it made again.'
      : 'It has been finalized, so the difference must be settled in Stripe.';
  throw new StripeProblem(
    `Stripe's invoice ${id} comes to ${moneyText(beforeTax, invoice.currency)} before tax. ${cure}`,
  );
}

/** Puts the invoice on the attention list, to be tried again later. False if a rival has sent it meanwhile. */
async function raise(
  { table, now }: Services,
  { projectId, total, currency }: ClosedInvoice,
  message: DeliveryMessage,
  problem: string,
): Promise<boolean> {
  const reason = `Invoice ${message.id} (${moneyText(total, currency)}) is not in order in Stripe. ${problem} Dismissing this stops the tries.`;
  await raiseItem(table, { id: problemId(message), kind: 'stripe', jobId: null, projectId, reason, since: now() });
  const delivery = await amendDelivery(table, message, () => ({ dueAt: now() + LOOK_AGAIN_MS }));
  return !delivery?.done;
}

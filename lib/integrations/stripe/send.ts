import type Stripe from 'stripe';
import { closeItem, raiseItem, readItem } from '../../attention/items.ts';
import { formatDecimal, toPicodollars } from '../../core/money/money.ts';
import { HOUR_MS } from '../../core/time.ts';
import { moneyText } from '../../core/wording.ts';
import { type ClosedInvoice, readInvoice } from '../../ledger/closed-invoices.ts';
import type { Services } from '../../platform/services.ts';
import { amendDelivery, type Delivery, type DeliveryMessage, DONE, readDelivery } from '../deliveries.ts';
import { type ConnectToStripe, problemIn, StripeProblem, unlessMissing } from './client.ts';
import { discardDraft, finalizeDraft, isOutdated, makeDraft, type Sending, sweepDrafts } from './drafts.ts';
import { stripePlaces } from './items.ts';
import { problemId, type StripeWork } from './status.ts';

/** Bounds the loop in `advance`. Replacing a draft takes five turns of it. */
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
  const { table, settings, now } = services;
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
    await advance({ table, stripe: await connect(settings.stripeSecretId), invoice }, delivery);
  } catch (error) {
    const problem = problemIn(error);
    if (!problem) throw error;
    if (!delivery.done) {
      const { id, project_id: projectId } = message;
      const reason = `Invoice ${id} (${moneyText(invoice.total, invoice.currency)}) is not in order in Stripe. ${problem} Dismissing this stops the tries.`;
      await raiseItem(table, { id: problemId(message), kind: 'stripe', jobId: null, projectId, reason, since: now() });
      // Another invocation may have sent it meanwhile.
      if (!(await amendDelivery(table, message, () => ({ dueAt: now() + HOUR_MS })))?.done) return;
    }
  }
  // Closed first, as a finished delivery is never retried, and again in case another invocation raised it meanwhile.
  await closeItem(table, problemId(message), 'mended');
  await amendDelivery(table, message, () => DONE);
  await closeItem(table, problemId(message), 'mended');
}

async function advance(sending: Sending, { message, work, done }: Delivery<StripeWork>): Promise<void> {
  const { table, stripe, invoice } = sending;
  /** Compare-and-set of the chosen draft. Returns the stored choice, which may be another invocation's. */
  const choose = async (from: string | null, to: string | null): Promise<string | null> => {
    const change = ({ work }: Delivery<StripeWork>) => (work.chosen === from ? { work: { chosen: to } } : undefined);
    return (await amendDelivery(table, message, change))?.work.chosen ?? null;
  };
  const find = async (id: string | null): Promise<Stripe.Invoice | undefined> =>
    id ? unlessMissing(stripe.invoices.retrieve(id)) : undefined;
  let { chosen } = work;
  let theirs = await find(chosen);
  for (let step = 0; step < MOST_STEPS; step++) {
    if (!theirs) {
      if (done) return;
      const own = chosen ? null : await makeDraft(sending);
      chosen = await choose(chosen, own);
      if (own && chosen !== own) await unlessMissing(stripe.invoices.del(own));
      theirs = await find(chosen);
    } else if (theirs.status !== 'draft') {
      await sweepDrafts(sending, theirs);
      return checkTotal(invoice, theirs);
    } else if (await isOutdated(sending, theirs)) {
      theirs = await discardDraft(sending, theirs);
    } else {
      checkTotal(invoice, theirs);
      theirs = await finalizeDraft(stripe, theirs);
    }
  }
  throw new Error(`The draft of ${message.id} kept changing.`);
}

/** Stripe's total, less the tax that it added, must be the invoice's. */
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

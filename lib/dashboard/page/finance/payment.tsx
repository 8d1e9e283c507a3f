import type { JSX } from 'preact';
import type { Invoice, InvoicePayment, MarkedInvoice } from '../../../accounts/invoices/schemas.ts';
import type { StripeStatus } from '../../../accounts/stripe/status.ts';
import { date, label, startOf } from '../format.ts';
import { Opener } from '../forms/dialog.tsx';
import { Field, Radios } from '../forms/fields.tsx';
import { FormDialog } from '../forms/form-dialog.tsx';
import type { Values } from '../forms/typed.ts';
import { isZero, money } from '../money.ts';
import { Badge, type Tone } from '../parts/badge.tsx';
import { Loaded, Notice } from '../parts/states.tsx';
import { ask, path, post } from '../state/api.ts';
import { useResource } from '../state/resource.ts';
import { readable, sentence } from '../words.ts';

/** As the API gives it with `payment=true`. */
export type InvoiceWithPayment = Invoice & { payment: InvoicePayment };

const TONES: Record<InvoicePayment['status'], Tone> = {
  open: 'info',
  paid: 'good',
  overdue: 'bad',
  void: 'plain',
  credited: 'plain',
};
const CHANGES = [
  ['paid', 'Paid', 'The money has arrived.'],
  ['void', 'Void', 'It will not be collected. Its charges stand.'],
  ['open', 'Open', 'It is owed again.'],
] as const;

export function PaymentBadge({ payment: { status }, total }: InvoiceWithPayment): JSX.Element {
  return isZero(total) ? (
    <Badge tone="plain">Nothing to pay</Badge>
  ) : (
    <Badge tone={TONES[status]}>{label(status)}</Badge>
  );
}

export function paymentInWords({ status, changed_on, source, note }: InvoicePayment): string | null {
  if (changed_on === null) return null;
  const what = { paid: 'Paid', void: 'Voided', credited: 'Credited', open: 'Opened again', overdue: 'Opened again' }[
    status
  ];
  return `${what} on ${date(startOf(changed_on))}${source === 'stripe' ? ' in Stripe' : ''}. ${note ?? ''}`;
}

export function PaymentButton({
  invoice: { id, customer, total, payment },
}: {
  invoice: InvoiceWithPayment;
}): JSX.Element | false {
  const present = payment.status === 'overdue' ? 'open' : payment.status;
  const target = path`/billing/invoices/${id}/payment`;
  async function review(values: Values): Promise<JSX.Element | undefined> {
    const { warning } = await ask<MarkedInvoice>(target, { ...values, dry_run: true });
    return warning ? <Notice tone="warn">{warning}</Notice> : undefined;
  }
  return (
    !isZero(total) && (
      <Opener
        name="payment"
        needs="POST /billing/invoices/{id}/payment"
        text={present === 'open' ? 'Record payment' : 'Change status'}
      >
        <FormDialog
          title="Payment status"
          target={`Invoice ${id}: ${money(total)} from ${customer.name}`}
          review={review}
          submit={(values) => post(target, values)}
          submitText="Save"
          doneText="Payment status saved"
        >
          <Radios name="status" label="Mark it" options={CHANGES.filter(([status]) => status !== present)} />
          <Field name="date" label="On" type="date" hint="Today, if this is empty." isOptional />
          <Field name="note" label="Note" hint="The customer sees this." isOptional />
        </FormDialog>
      </Opener>
    )
  );
}

const IN_STRIPE: Record<StripeStatus['status'], string> = {
  off: '',
  pending: 'It is on its way to Stripe.',
  held: "It is not sent to Stripe while the customer's invoices are held.",
  problem: 'It could not be sent to Stripe.',
  dismissed: 'It was not sent to Stripe, and that problem was dismissed.',
  skipped: 'It was not sent to Stripe, as there was nothing left to collect.',
  test: "It was sent to Stripe's test mode only, so nothing is collected.",
  sent: 'It was sent to Stripe.',
  deferred: "It is below Stripe's smallest payment, so Stripe adds it to the customer's next invoice.",
};

export function StripeNotice({ id }: { id: string }): JSX.Element {
  const resend = (
    <Opener name="resend" needs="POST /billing/invoices/{id}/stripe/resend" text="Send again">
      <FormDialog
        title="Send it to Stripe again?"
        target={`Invoice ${id}`}
        submit={() => post(path`/billing/invoices/${id}/stripe/resend`)}
        submitText="Send it"
        doneText="Queued for Stripe"
      >
        <p>If Stripe no longer has this invoice, a new one is made there.</p>
      </FormDialog>
    </Opener>
  );
  return (
    <Loaded resource={useResource<StripeStatus>(path`/billing/invoices/${id}/stripe`)} isQuiet>
      {({ status, problem, stripe_invoice_id }) =>
        status !== 'off' && (
          <Notice tone={problem ? 'warn' : 'info'} controls={problem && resend}>
            {IN_STRIPE[status]} {problem && sentence(readable(problem))}{' '}
            {stripe_invoice_id && `Its id there is ${stripe_invoice_id}.`}
          </Notice>
        )
      }
    </Loaded>
  );
}

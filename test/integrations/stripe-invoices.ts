/* The invoices of one Stripe account in one mode, by the rules in Stripe's documentation and its SDK's types. */
const MOST_ITEMS = 250;
const LEAST_PAYMENT = 50;

export const refusal = (status, message) => [status, { error: { type: 'invalid_request_error', message } }];

/** `stripe` holds what all accounts share: the count of invoices made, the clock, and the test's `adjust`. */
export function stripeAccount(stripe, id, livemode) {
  const account = { id, customers: ['cus_A'], invoices: new Map(), balance: 0, act };

  function create(form) {
    const customer = form.get('customer');
    if (!account.customers.includes(customer)) return refusal(400, `No such customer: '${customer}'`);
    const metadata = Object.fromEntries(
      [...form].flatMap(([name, value]) => {
        const field = /^metadata\[(.+)\]$/.exec(name)?.[1];
        return field ? [[field, value]] : [];
      }),
    );
    const invoice = { id: `in_${++stripe.made}`, livemode, customer, metadata, form: Object.fromEntries(form) };
    Object.assign(invoice, { status: 'draft', status_transitions: {}, items: [], total: 0, total_taxes: [] });
    account.invoices.set(invoice.id, invoice);
    return [200, invoice];
  }

  function addLines(invoice, form) {
    const items = [];
    for (let i = 0; form.has(`lines[${i}][description]`); i++) {
      const field = (name) => form.get(`lines[${i}]${name}`);
      items.push({
        amount: Number(field('[amount]') ?? field('[price_data][unit_amount]') * field('[quantity]')),
        description: field('[description]'),
        tax_behavior: field('[price_data][tax_behavior]'),
      });
    }
    if (invoice.items.length + items.length > MOST_ITEMS) return refusal(400, 'An invoice can have 250 items.');
    const isTaxed = invoice.form['automatic_tax[enabled]'] === 'true';
    if (isTaxed && items.some(({ amount, tax_behavior }) => amount < 0 || !tax_behavior))
      return refusal(400, 'With automatic tax, each item needs a tax_behavior and an amount that is not negative.');
    invoice.items.push(...items);
    invoice.total += items.reduce((sum, { amount }) => sum + amount, 0);
    stripe.adjust(invoice);
    return [200, invoice];
  }

  /** What is too small to charge is added to the customer's balance, which the next invoice collects. */
  function finalize(invoice, form) {
    if (invoice.form.currency === 'kwd' && invoice.total % 10 !== 0) return refusal(400, 'The last digit must be 0.');
    const [starting_balance, owed] = [account.balance, account.balance + invoice.total];
    const amount_due = owed < LEAST_PAYMENT ? 0 : owed;
    account.balance = owed - amount_due;
    Object.assign(invoice, { starting_balance, amount_due, ending_balance: account.balance, status: 'open' });
    Object.assign(invoice, { auto_advance: form.get('auto_advance') === 'true' });
    invoice.status_transitions.finalized_at = Math.floor(stripe.now() / 1000);
    if (amount_due === 0) stripe.end(invoice, 'paid');
    return [200, invoice];
  }

  function act(method, { pathname, searchParams }, form) {
    if (pathname === '/v1/account') return [200, { id }];
    const [invoiceId, action] = pathname.split('/').slice(3);
    if (!invoiceId && method === 'POST') return create(form);
    if (!invoiceId) {
      const matches = (invoice) => ['customer', 'status'].every((field) => invoice[field] === searchParams.get(field));
      return [200, { object: 'list', data: [...account.invoices.values()].filter(matches), has_more: false }];
    }
    const invoice = account.invoices.get(invoiceId);
    if (!invoice) return refusal(404, `No such invoice: '${invoiceId}'`);
    if (method === 'GET') return [200, invoice];
    if (invoice.status !== 'draft') return refusal(400, 'This invoice is no longer a draft.');
    if (method === 'DELETE') return [200, { id: invoiceId, deleted: account.invoices.delete(invoiceId) }];
    return action === 'add_lines' ? addLines(invoice, form) : finalize(invoice, form);
  }

  return account;
}

/* A receiver of webhooks, which hears of every invoice and of every change to what is due or paid on it. */
import assert from 'node:assert/strict';
import { addEndpoint } from '../../../lib/notifications/webhooks/endpoints.ts';

export function listenForInvoices({ world }) {
  const events = ['invoice.closed', 'invoice.status_changed'];
  const secret = `whsec_${btoa('a secret of the simulation')}`;
  const endpoint = { id: 'hook', url: 'https://receiver.test/', events, projectId: null, createdAt: 0, secret };
  return addEndpoint(world.table, endpoint);
}

export function assertAllAnnounced({ invoices }, webhooks) {
  const figuresOf = ({ amount_due, amount_paid, amount_written_off }) =>
    [amount_due, amount_paid, amount_written_off].join();
  for (const { id, payment } of invoices) {
    const heard = (type) => webhooks.filter((hook) => hook.type === type && hook.data.id === id);
    assert.equal(new Set(heard('invoice.closed').map((hook) => hook.id)).size, 1, `${id} has one webhook id`);
    if (payment.changed_on === null) continue;
    const states = heard('invoice.status_changed').map(({ data }) => figuresOf(data.payment));
    assert.ok(states.includes(figuresOf(payment)), `no webhook gives the last change of ${id}`);
  }
}

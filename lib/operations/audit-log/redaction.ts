/** Our own keys and signing secrets, and Stripe's, wherever someone has pasted one. */
const SECRETS = /rft_[0-9a-f]{16,}|whsec_[\w+/=]{16,}|[sr]k_(live|test)_\w{8,}/gi;
/** An item holds 400 KB. */
const MOST_BYTES = 256 * 1024;

export function withoutSecrets(text: string): string {
  return text.replace(SECRETS, '[secret]');
}

/** A webhook's URL keeps only its origin, since a token in its path or query is often all that guards it. */
export function loggableBody(body: unknown): unknown {
  const text = JSON.stringify(body, (field, value) =>
    field === 'url' && typeof value === 'string' ? `${URL.parse(value)?.origin ?? ''}/…` : value,
  );
  return Buffer.byteLength(text) > MOST_BYTES ? null : JSON.parse(withoutSecrets(text));
}

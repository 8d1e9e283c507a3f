import type { JSX } from 'preact';
import { termsOf } from '../../../core/pricing/quantities.ts';
import type { Charge } from '../../../core/settlement/charge.ts';
import { count, dollars } from '../format.ts';

type Tokens = Record<'prompt_tokens' | 'cached_tokens' | 'completion_tokens', number>;
type Priced =
  | Pick<Extract<Charge, { kind: 'compute' }>, 'kind' | 'seconds' | 'hours' | 'unit_prices'>
  | Pick<Extract<Charge, { kind: 'grader_tokens' }>, 'kind' | keyof Tokens | 'unit_prices'>;

export const KIND_NAMES: Record<Charge['kind'], string> = { compute: 'Training time', grader_tokens: 'Grader tokens' };

export function tokensInWords({ prompt_tokens, cached_tokens, completion_tokens }: Tokens): string {
  const cached = cached_tokens === 0 ? '' : ` (${count(cached_tokens)} cached)`;
  return `${count(prompt_tokens)} prompt${cached}, ${count(completion_tokens)} completion`;
}

/** Each quantity beside the price that multiplies it, so that the reader can work the amount out. */
export function Quantity({ of: charge }: { of: Priced }): JSX.Element {
  if (charge.kind === 'compute') {
    return (
      <>
        <div>{charge.hours.replace('-', '−')} hours</div>
        <div class="muted">
          {count(charge.seconds)} seconds at {dollars(charge.unit_prices.per_hour)} an hour
        </div>
      </>
    );
  }
  return (
    <>
      {termsOf(charge, charge.unit_prices)
        .filter(({ quantity }) => quantity !== 0)
        .map(({ name, quantity, price }) => (
          <div key={name}>
            {count(quantity)} {charge.cached_tokens === 0 ? name.replace('uncached ', '') : name}{' '}
            <span class="muted">at {dollars(price)} a million</span>
          </div>
        ))}
    </>
  );
}

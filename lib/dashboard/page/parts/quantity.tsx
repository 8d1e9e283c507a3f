import type { JSX } from 'preact';
import type { Tokens } from '../../../core/metering/usage.ts';
import type { Charge } from '../../../core/settlement/charge.ts';
import { tokenParts } from '../../../core/wording.ts';
import { count, dollars } from '../format.ts';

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
  const names = {
    prompt: charge.cached_tokens === 0 ? 'prompt' : 'uncached prompt',
    cached: 'cached prompt',
    completion: 'completion',
  };
  return (
    <>
      {tokenParts(charge).map(({ part, tokens, price }) => (
        <div key={part}>
          {count(tokens)} {names[part]} <span class="muted">at {dollars(price)} a million</span>
        </div>
      ))}
    </>
  );
}

import type { JSX } from 'preact';
import { chargeParts } from '../../../core/settlement/charge-words.ts';
import { count } from '../format.ts';

type Tokens = Record<'prompt_tokens' | 'cached_tokens' | 'completion_tokens', number>;

export function tokensInWords({ prompt_tokens, cached_tokens, completion_tokens }: Tokens): string {
  const cached = cached_tokens === 0 ? '' : ` (${count(cached_tokens)} cached)`;
  return `${count(prompt_tokens)} prompt${cached}, ${count(completion_tokens)} completion`;
}

/** Each quantity beside the price that multiplies it, so that the reader can work the amount out. */
export function Quantity({ of: charge }: { of: Parameters<typeof chargeParts>[0] }): JSX.Element[] {
  return chargeParts(charge).map(({ quantity, price }) => (
    <div key={quantity}>
      {quantity.replace(/-(?=\d)/g, '−')} <span class="muted tight">at {price}</span>
    </div>
  ));
}

import type { JSX } from 'preact';
import type { Charge, Difference } from '../../../core/settlement/charge.ts';
import { chargeParts } from '../../../core/settlement/charge-words.ts';
import { count } from '../format.ts';

type Tokens = Record<'prompt_tokens' | 'cached_tokens' | 'completion_tokens', number>;

export const KIND_NAMES: Record<Charge['kind'], string> = {
  compute: 'Training time',
  grader_tokens: 'Grader tokens',
  metered: 'Metered usage',
};

export function tokensInWords({ prompt_tokens, cached_tokens, completion_tokens }: Tokens): string {
  const cached = cached_tokens === 0 ? '' : ` (${count(cached_tokens)} cached)`;
  return `${count(prompt_tokens)} prompt${cached}, ${count(completion_tokens)} completion`;
}

/** Each quantity beside the price that multiplies it, so that the reader can work the amount out. */
export function Quantity({ of: charge }: { of: Difference }): JSX.Element {
  return (
    <>
      {chargeParts(charge).map(({ quantity, price }) => (
        <div key={quantity}>
          {quantity} <span class="muted">at {price}</span>
        </div>
      ))}
    </>
  );
}

import { builtInPriceBook, type PriceBook } from '../core/pricing/price-book.ts';
import type { GradersBilled } from '../core/settlement/terms.ts';
import { readPriceBookFile } from '../input/text-file.ts';

export interface PricingOptions {
  prices?: string;
  gradersBilled: GradersBilled;
}

export function priceBookFor({ prices }: PricingOptions): PriceBook {
  return prices === undefined ? builtInPriceBook() : readPriceBookFile(prices).book;
}

/* The settings of a book and its contracts as one flat list, for people to read. */
import { SETTING_NAMES } from '../core/pricing/book-settings.ts';
import { listsIn, type PriceLists } from '../core/pricing/price-lists.ts';
import type { Setting } from './schemas.ts';

export function settingsIn(book: PriceLists): Setting[] {
  return listsIn(book).flatMap(({ list, source, owner }) =>
    SETTING_NAMES.flatMap((name) => {
      const value = list[name];
      if (!value) return [];
      return {
        name,
        project_id: source === 'project' ? owner : null,
        customer_id: source === 'customer' ? owner : null,
        value,
        description: `${settingInWords(name, value)}${owner === null ? '' : ` for ${source} ${owner}`}.`,
      };
    }),
  );
}

export function settingInWords(name: Setting['name'], value: string): string {
  if (name === 'grader_markup_percent') return `Graders are sold at their list prices plus ${value}%`;
  return value === 'never' ? 'Jobs are charged when they pause or end' : `Running jobs are charged ${value}`;
}

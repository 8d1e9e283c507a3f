const business = (file, cut, put) => ({ file: `lib/accounts/${file}.ts`, cut, put, check: 'business' });

/** What keeps a grant to its own time, and a commitment to its term. */
export const AGAINST_MISDATED_CREDIT = {
  'the dates of the charges that a grant pays': business(
    'journal/grant-dates',
    'charges.filter(({ day }) => isInForce(grant, day))',
    'charges',
  ),
  'what a credit note frees of a grant with dates': business(
    'journal/rules/credit-notes',
    'if (!asked) return [];',
    'return [];',
  ),
  'the expiry of what comes back to an expired grant': business(
    'journal/rules/expiry',
    'if (!month ||',
    'if (!month || month === books.closedThrough ||',
  ),
};

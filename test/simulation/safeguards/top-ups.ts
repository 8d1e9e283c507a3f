const topUps = (file, cut, put) => ({ file: `lib/${file}.ts`, cut, put, check: 'topUps' });

/** What keeps a card from being charged more than its owner has agreed to. */
export const AGAINST_NEEDLESS_CHARGES = {
  'one automatic top-up at a time': topUps('accounts/journal/auto-top-ups', "return 'waiting';", ';'),
  "the month's limit on top-ups": topUps(
    'accounts/journal/auto-top-ups',
    "isOver ? 'limit_reached' : 'ready'",
    "'ready'",
  ),
  'only an automatic top-up charging the card': topUps(
    'accounts/stripe/card',
    'standing.sale?.isAutomatic === true',
    'true',
  ),
};

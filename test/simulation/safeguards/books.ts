const inAccounts = (file, cut, put, check = 'books') => ({ file: `lib/accounts/${file}.ts`, cut, put, check });

/** What keeps a customer's journal right through crashes, races and repeats. */
export const AGAINST_BROKEN_BOOKS = {
  "the check that no rival made the journal's next commit first": inAccounts(
    'journal/journal',
    '? result : RACED',
    '? result : result',
  ),
  "the filing of the journal's records before the next commit": inAccounts(
    'journal/journal',
    'await fileRecords(table, customerId, head);',
    'const storeCommit = async (...all) => (await (await import("./store.ts")).storeCommit(...all)) && fileRecords(...all).then(() => true);',
  ),
  "the announcement of the journal's commit before it is stored": inAccounts(
    'journal/journal',
    'if (commit.notices.length > 0 || isSooner) await awaitCommit(table, customerId, commit.number);',
    'if (commit.notices.length > 0 || isSooner) return (await storeCommit(table, customerId, commit)) && awaitCommit(table, customerId, commit.number).then(() => true);',
  ),
  "the journal's record of each credit's id": inAccounts(
    'journal/rules/credit',
    'if (await draft.read(creditKey(id))) return;',
    '',
  ),
  "the journal's credit note before its invoice goes to Stripe": inAccounts(
    'payments/follow-journal',
    '(await issueCreditNotes(services, customerId)) > 0',
    'false',
  ),
  "the journal's credit note against the job's newest invoice first": inAccounts(
    'invoices/credit-notes',
    'stillOn.flatMap(({ days }) => days).reverse()',
    'stillOn.flatMap(({ days }) => days)',
  ),
  "the journal's credit note in the month of its invoices' last change": inAccounts(
    'invoices/credit-notes',
    'laterMonth(books.invoicesChangedIn, latest)',
    'latest',
  ),
};

const onPaper = (file, cut, put) => inAccounts(`journal/rules/${file}`, cut, put, 'corrections');

/** What leaves a customer where a right invoice would have. */
export const AGAINST_INVENTED_CREDIT = {
  "the journal's rule that a credit note lowers a write-off before it gives payments back": onPaper(
    'credit-notes',
    "take('written_off',",
    "invoice.overpaid += take('paid', ofGrant(overpaymentOf(draft, invoice)), paid); take('written_off',",
  ),
  "the journal's rule that the grant drawn last is given back first": onPaper(
    'credit-notes',
    'await giveBack(prepaid);',
    'await giveBack(goodwill); await giveBack(prepaid);',
  ),
  "the journal's rule that prepaid credit which was taken back stays owed when a job is refunded": onPaper(
    'credit-notes',
    ' - staying',
    '',
  ),
  "the journal's rule that credit which was taken back is not given back": onPaper(
    'credit-notes',
    'rest > 0n ? await takeBacksOf(draft, draw, invoice) : []',
    '[]',
  ),
  "the journal's rule that a chargeback first takes the credit that the payments became": onPaper(
    'payments',
    'least(cents, standing.overpaid)',
    '0n',
  ),
};

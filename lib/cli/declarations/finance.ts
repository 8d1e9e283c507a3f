import { Argument, type Command, Option } from 'commander';
import { type Action, wholeNumber, withLimit, withTarget } from './options.ts';

const OUTPUT_HELP = 'write to this file, whole or not at all; --json needs it';

function withPayer(command: Command): Command {
  return command
    .option('--customer <id>', "only this customer; a customer's own key needs none")
    .option('--project <id>', 'the same, named by one of its projects');
}

function withOccasion(command: Command): Command {
  return command
    .option('--date <day>', 'the UTC day on which it happened, such as 2026-02-10 (default: today)')
    .option('--note <text>', 'such as a bank reference, which the customer sees');
}

export function addInvoiceCommands(invoices: Command, action: Action): void {
  const load = () => import('../commands/invoices.ts');
  const loadPayments = () => import('../commands/payments.ts');
  const one = (name: string): Command => invoices.command(name).argument('<id>', "the invoice's id");
  invoices.description('list, print, save and reissue invoices, record their payment, and preview an open month');
  const list = withLimit(invoices.command('list', { isDefault: true }))
    .description('list closed invoices, newest first (the default)')
    .option('--customer <id>', "only this customer's")
    .option('--month <yyyy-mm>', "only this month's");
  withTarget(list).action(action(load, 'listInvoices'));
  withTarget(one('show').description('print an invoice with all its lines, its payments and what is due')).action(
    action(load, 'showInvoice'),
  );
  const pdf = one('pdf').description('save an invoice as a PDF').option('-o, --output <file>', '(default: ID.pdf)');
  withTarget(pdf).action(action(load, 'invoicePdf'));
  const csv = one('csv')
    .description('write an invoice as CSV, down to the amount due')
    .option('-o, --output <file>', OUTPUT_HELP);
  withTarget(csv).action(action(() => import('../commands/export.ts'), 'invoiceCsv'));
  const mark = invoices
    .command('mark')
    .description('paid pays all that is due; void writes it off; open undoes the write-off and the payments')
    .addArgument(new Argument('<status>').choices(['paid', 'void', 'open']))
    .argument('<id...>', "the invoices' ids")
    // Scripts pass this, because voiding once asked a question.
    .addOption(new Option('-y, --yes').hideHelp());
  withTarget(withOccasion(mark)).action(action(loadPayments, 'markInvoices'));
  const pay = one('pay')
    .description('record a payment, whole or in part; more than is due becomes prepaid credit')
    .requiredOption('--id <id>', 'your name for this payment, such as wire-4711; it makes a retry safe')
    .requiredOption('--amount <amount>', 'such as 120.00');
  withTarget(withOccasion(pay)).action(action(loadPayments, 'payInvoice'));
  const reverse = one('reverse-payment')
    .description('take a payment back, after a mistake or a chargeback')
    .argument('<payment-id>', `the payment's id, which "invoices show" lists`);
  withTarget(withOccasion(reverse)).action(action(loadPayments, 'reversePayment'));
  const reissue = one('reissue')
    .description("issue a corrected copy with the seller's and the customer's present details; no money moves")
    .requiredOption('--id <id>', 'your name for this request, such as a ticket number; it makes a retry safe')
    .requiredOption('--note <text>', 'what was wrong, which is printed on the copy');
  withTarget(reissue).action(action(load, 'reissueInvoice'));
  const preview = withPayer(invoices.command('preview'))
    .description('print what an open month would come to if it closed now')
    .option('--month <yyyy-mm>', 'the month (default: this one)');
  withTarget(preview).action(action(load, 'previewInvoice'));
}

export function addCreditCommands(credits: Command, action: Action): void {
  const load = () => import('../commands/credits.ts');
  const withChange = (command: Command): Command =>
    withTarget(
      command
        .option('--internal-note <text>', 'a note that only operators see')
        .option('--dry-run', 'show the result, and change nothing')
        .option(
          '-y, --yes',
          'do not ask about an unknown project, or about used credit that would go on the next invoice',
        ),
    );
  credits.description("grant and reverse credit, and list a customer's");
  const list = withPayer(credits.command('list', { isDefault: true }));
  withTarget(list.description("print a customer's credit and its history (the default)")).action(
    action(load, 'listCredits'),
  );
  const grant = credits
    .command('grant')
    .description('grant credit, once for each id')
    .requiredOption('--id <id>', 'your name for this credit, such as a ticket number; it makes a retry safe')
    .option('--customer <id>', 'who gets it')
    .option('--project <id>', 'the same, named by one of its projects')
    .requiredOption('--amount <amount>', 'such as 50.00; a negative amount takes credit back')
    .requiredOption('--note <text>', 'the reason, which the customer sees')
    .option('--kind <kind>', 'goodwill (the default) or prepaid')
    .option('--job <id>', "the customer's job that it is about")
    .option('--starts-on <day>', 'it pays only for charges from this UTC day on, such as 2026-03-01')
    .option('--expires-on <day>', 'it pays only for charges before this day')
    .option('--repeat <how>', "monthly: grant it anew for each month, and let each grant expire at its month's end");
  withChange(grant).action(action(load, 'grantCredit'));
  const reverse = credits
    .command('reverse')
    .description('take a credit back in full, once; a repeating credit is only stopped')
    .argument('<id>', "the credit's id")
    .option('--note <text>', 'the reason, which the customer sees');
  withChange(reverse).action(action(load, 'reverseCredit'));
}

export function addCommitmentCommands(commitments: Command, action: Action): void {
  const load = () => import('../commands/commitments.ts');
  const ofCustomer = (command: Command): Command => command.requiredOption('--customer <id>', 'whose');
  commitments.description('record, list and cancel what a customer has committed to spend');
  const list = ofCustomer(commitments.command('list', { isDefault: true }));
  withTarget(list.description("print a customer's commitments, and how far each is met (the default)")).action(
    action(load, 'listCommitments'),
  );
  const add = ofCustomer(commitments.command('add'))
    .description('record a commitment, once for each id')
    .requiredOption('--id <id>', 'your name for it, such as a contract number; it makes a retry safe')
    .requiredOption('--amount <amount>', 'the least that the customer pays for the term, such as 120000.00')
    .requiredOption('--starts-on <day>', 'the first of a month, such as 2026-03-01')
    .requiredOption('--expires-on <day>', 'the first of the month after the term')
    .addOption(
      new Option(
        '--billed <when>',
        'in_advance invoices it now, as credit; in_arrears invoices any shortfall at the end',
      )
        .choices(['in_advance', 'in_arrears'])
        .makeOptionMandatory(),
    );
  withTarget(add).action(action(load, 'addCommitment'));
  const cancel = ofCustomer(commitments.command('cancel'))
    .description('cancel a commitment in arrears; for one in advance, void its invoice')
    .argument('<id>', "the commitment's id");
  withTarget(cancel).action(action(load, 'cancelCommitment'));
}

export function addSellerCommands(seller: Command, action: Action): void {
  const load = () => import('../commands/seller.ts');
  seller.description('show and set whom invoices are from');
  withTarget(seller.command('show', { isDefault: true }).description('(the default)')).action(
    action(load, 'showSeller'),
  );
  const set = seller
    .command('set')
    .description('for invoices that close from now on; an empty value clears a field')
    .option('--name <name>', 'the legal name')
    .option('--address <part=text...>', 'line1, line2, city, state, postal_code and country, such as country=DE')
    .option('--email <address>', 'for questions about an invoice')
    .option('--tax-id <id>', 'such as a VAT number')
    .option('--how-to-pay <line...>', 'such as a bank account')
    .option('--tax-note <text>', 'such as a reverse charge; without one, a PDF says that it is not a tax invoice')
    .option('--days-until-due <days>', 'for a customer with no terms of its own; 30 at first', wholeNumber(0, 365));
  withTarget(set).action(action(load, 'setSeller'));
}

export function addReports(program: Command, action: Action): void {
  const loadMonth = () => import('../commands/month-statement.ts');
  const report = (name: string): Command =>
    withPayer(program.command(name).requiredOption('--month <yyyy-mm>', 'the month, in UTC'));
  withTarget(report('statement'))
    .description('print a month from its opening figures to its closing ones')
    .action(action(loadMonth, 'monthStatement'));
  const csv = report('export')
    .description("write one of a closed month's files as CSV")
    .option(
      '--report <report>',
      'charges (the default), invoices, credits, work, payments, statement, journal or lost_work',
    )
    .option('-o, --output <file>', OUTPUT_HELP);
  withTarget(csv).action(action(() => import('../commands/export.ts'), 'exportMonth'));
  withTarget(report('accruals'))
    .description("list the work that was done and not yet charged at a month's end")
    .action(action(() => import('../commands/accruals.ts'), 'accruals'));
  const lost = report('lost-work')
    .description('list lost hours and their price, by month, customer, model and reason')
    .option('--through <yyyy-mm>', 'the last month, for a report on several');
  withTarget(lost).action(action(() => import('../commands/lost-work.ts'), 'lostWork'));
  withTarget(withPayer(program.command('receivables')))
    .description('list who owes what, and for how long')
    .action(action(() => import('../commands/payments.ts'), 'receivables'));
  withTarget(withPayer(program.command('journal')))
    .description("print one customer's debits and credits, oldest first")
    .action(action(() => import('../commands/journal.ts'), 'journal'));
  const closing = program
    .command('closing')
    .description('show the last month that has closed, or hold closing back')
    .option('--hold <hours>', 'let no further month close for this long; 0 ends a hold', wholeNumber(0, 720));
  withTarget(closing).action(action(loadMonth, 'closing'));
}

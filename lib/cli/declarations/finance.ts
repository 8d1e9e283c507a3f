import type { Command } from 'commander';
import { type Action, withLimit, withTarget } from './options.ts';

const PROJECT_HELP = "the project; a project's own key needs none";

export function addInvoiceCommands(invoices: Command, action: Action): void {
  const load = () => import('../commands/invoices.ts');
  invoices.description('list and print invoices, and preview an open month');
  const list = withLimit(invoices.command('list', { isDefault: true }))
    .description('list closed invoices, newest first (the default)')
    .option('--month <yyyy-mm>', "only this month's");
  withTarget(list).action(action(load, 'listInvoices'));
  withTarget(invoices.command('show'))
    .description('print an invoice with all its lines')
    .argument('<id>', "the invoice's id")
    .action(action(load, 'showInvoice'));
  const preview = invoices
    .command('preview')
    .description('print what an open month would come to if it closed now')
    .option('--project <id>', PROJECT_HELP)
    .option('--month <yyyy-mm>', 'the month (default: this one)');
  withTarget(preview).action(action(load, 'previewInvoice'));
}

export function addCreditCommands(credits: Command, action: Action): void {
  const load = () => import('../commands/credits.ts');
  credits.description("grant and reverse credit, and list a project's");
  const list = credits
    .command('list', { isDefault: true })
    .description("print a project's credit balance and its history (the default)")
    .option('--project <id>', PROJECT_HELP);
  withTarget(list).action(action(load, 'listCredits'));
  const grant = credits
    .command('grant')
    .description('grant credit, once for each id')
    .requiredOption('--id <id>', 'your name for this credit, such as a ticket number; it makes a retry safe')
    .requiredOption('--project <id>', 'the project')
    .requiredOption('--amount <amount>', 'such as 50.00; a negative amount takes credit back')
    .requiredOption('--note <text>', 'the reason, which the customer sees')
    .option('--kind <kind>', 'prepaid or goodwill')
    .option('--job <id>', 'the job that it is about, as a label');
  withTarget(grant).action(action(load, 'grantCredit'));
  const reverse = credits
    .command('reverse')
    .description('take a credit back in full, once')
    .argument('<id>', "the credit's id")
    .option('--note <text>', 'the reason');
  withTarget(reverse).action(action(load, 'reverseCredit'));
}

export function addReports(program: Command, action: Action): void {
  const report = (name: string): Command =>
    program
      .command(name)
      .requiredOption('--month <yyyy-mm>', 'the month, in UTC')
      .option('--project <id>', "only this project's");
  const csv = report('export')
    .description("write a month's invoiced charges as CSV")
    .option('--report <report>', 'charges (the default), invoices or credits')
    .option('-o, --output <file>', 'write to this file, whole or not at all; --json needs it');
  withTarget(csv).action(action(() => import('../commands/export.ts'), 'exportMonth'));
  withTarget(report('accruals'))
    .description("list the work that was done and not yet charged at a month's end")
    .action(action(() => import('../commands/accruals.ts'), 'accruals'));
}

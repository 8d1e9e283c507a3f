import { type Command, Option } from 'commander';
import { type Action, withTarget } from './options.ts';

export function addRemedies(program: Command, action: Action): void {
  const remedy = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .argument('<job>', "the job's id")
      .requiredOption('--id <id>', 'your name for this request, such as a ticket number; it makes a retry safe')
      .requiredOption('--note <text>', 'the reason, for the audit log')
      .option('--dry-run', 'only print the charges that it would make')
      .option('-y, --yes', 'do not ask about an unknown project, or a void invoice');
  const commands = [
    remedy('refund', "give back some or all of a job's charges").option(
      '--amount <amount>',
      'default: all that is left',
    ),
    remedy('rebill', "reverse a job's charges and bill it again")
      .option('--project <id>', 'to this project')
      .option('--reprice', 'by the price book as it is now'),
    remedy('resolve', "end a job's holds and flags, for the reports so far").addOption(
      new Option('--action <action>', 'what to do with the work in doubt')
        .choices(['bill_as_reported', 'bill_clock_time', 'write_off'])
        .makeOptionMandatory(),
    ),
    remedy('end', 'end a job whose platform has not, as a failure at its latest checkpoint'),
  ];
  for (const command of commands) withTarget(command).action(action(() => import('../commands/remedies.ts'), 'remedy'));
}

import type { Command } from 'commander';
import { type Action, wholeNumber, withTarget } from './options.ts';

function withHolder(command: Command): Command {
  return command
    .option('--job <id>', "a job's limit, for its whole life")
    .option('--project <id>', "a project's monthly limit")
    .option('--customer <id>', "a customer's monthly limit");
}

export function addBudgetCommands(program: Command, action: Action): void {
  const load = () => import('../commands/budgets.ts');
  const limit = program.command('limit').description('show or set a spend limit');
  const show = limit.command('show', { isDefault: true }).description('print a limit and what uses it (the default)');
  withTarget(withHolder(show)).action(action(load, 'showLimit'));
  const set = withHolder(limit.command('set'))
    .description('set a limit, and pause what no longer fits under it')
    .argument('<amount>', 'such as 500.00, or none')
    .option('--operator', 'the second limit, which only an operator can change')
    .option(
      '--alert-at <percent...>',
      'when a webhook warns (at first: 50 80 100)',
      (text: string, earlier: number[] = []) => [...earlier, wholeNumber(1, 1000)(text)],
    );
  withTarget(set).action(action(load, 'setLimit'));
  const balance = program
    .command('balance')
    .description("print a customer's credit, less what it owes and has accrued")
    .argument('<customer>', "the customer's id")
    .option('--warn-at <amount>', 'set when a webhook warns that it runs low; none is a fifth of the credit');
  withTarget(balance).action(action(load, 'balance'));
  const usage = program
    .command('usage')
    .description('list the usage outside jobs that is not charged yet, or print one usage.recorded event')
    .argument('[event]', "an event's id, which needs --project")
    .option('--project <id>', "only this project's")
    .option('--customer <id>', "only this customer's");
  withTarget(usage).action(action(() => import('../commands/usage.ts'), 'usage'));
  const authorize = program
    .command('authorize')
    .description('say whether a job may start, and exit 1 if not')
    .requiredOption('--project <id>', "the job's project")
    .option('--model <model>', "the job's model; without it, only the budgets are asked")
    .option('--amount <amount>', 'what it is expected to cost')
    .option('--job <id>', 'set the amount aside for this job, if it may start')
    .option('--dimension <name=value...>', "those that the model's price depends on, such as gpu=h100");
  withTarget(authorize).action(action(load, 'authorize'));
}

export function addJobControls(program: Command, action: Action): void {
  for (const name of ['pause', 'resume', 'cancel'] as const) {
    const command = program
      .command(name)
      .description(`ask the platform to ${name} jobs`)
      .argument('<job...>', "the jobs' ids");
    if (name === 'cancel') command.option('-y, --yes', 'do not ask first');
    withTarget(command).action(action(() => import('../commands/control.ts'), name));
  }
}

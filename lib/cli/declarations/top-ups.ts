import type { Command } from 'commander';
import { type Action, withCount, withTarget } from './options.ts';

export function addTopUpCommands(topUps: Command, action: Action): void {
  const load = () => import('../commands/top-ups.ts');
  const ofCustomer = (command: Command): Command => command.requiredOption('--customer <id>', 'whose');
  const ofOne = (name: string): Command => ofCustomer(topUps.command(name)).argument('<id>', "the top-up's id");
  topUps.description('buy prepaid credit, by hand or automatically');
  const list = ofCustomer(topUps.command('list', { isDefault: true }));
  withTarget(withCount(list.description("print a customer's top-ups (the default)"))).action(
    action(load, 'listTopUps'),
  );
  const add = ofCustomer(topUps.command('add'))
    .description('make an invoice for prepaid credit, once for each id')
    .requiredOption('--id <id>', 'your name for it, such as an order number; it makes a retry safe')
    .requiredOption('--amount <amount>', 'the credit to buy, such as 100.00');
  withTarget(add).action(action(load, 'addTopUp'));
  withTarget(ofOne('show').description('print a top-up, and where to pay it')).action(action(load, 'showTopUp'));
}

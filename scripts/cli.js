// Runs the `rft-billing` command from a checkout, installing what it needs.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ROOT } from './setup/checkout.js';
import { runChild } from './setup/child.js';
import { importCompiled } from './setup/compile.js';
import { ensureNode } from './setup/node.js';
import { ensurePackages } from './setup/packages.js';

const ENTRY = 'bin/rft-billing.ts';
const args = process.argv.slice(2);
const runsOnNode20 =
  [undefined, 'bill', 'help'].includes(args[0]) ||
  (args[0] === 'prices' && ['check', 'import'].includes(args[1] ?? '')) ||
  args.some((arg) => ['-h', '--help', '-V', '--version'].includes(arg));

const node = runsOnNode20 ? process.execPath : await ensureNode();
await ensurePackages({ withTools: !runsOnNode20 });
// npm starts a script in the checkout's root, but the paths in the arguments are from where the user is.
if (['cli', 'start'].includes(process.env.npm_lifecycle_event ?? '')) process.chdir(process.env.INIT_CWD ?? '.');

if (runsOnNode20) await importCompiled(ENTRY);
else if (node === process.execPath) await import(pathToFileURL(join(ROOT, ENTRY)).href);
else process.exitCode = await runChild(node, [join(ROOT, ENTRY), ...args]);

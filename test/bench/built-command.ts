/* Runs the command of the built package, or any other program for Node, and says what it used. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { packageFile } from '../../lib/platform/package-root.ts';

export const COMMAND = packageFile('dist/bin/rft-billing.js');
const SAY_USE = `data:text/javascript,process.on('exit', () => console.error(process.cpuUsage().user + process.cpuUsage().system, +/VmHWM:\\s+(\\d+)/.exec(process.getBuiltinModule('fs').readFileSync('/proc/self/status', 'utf8'))[1]))`;

export async function node(args, env = {}) {
  const startedAt = performance.now();
  const child = spawn(process.execPath, ['--import', SAY_USE, ...args], { stdio: ['ignore', 'ignore', 'pipe'], env });
  const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
  if (code !== 0) throw new Error(`${args.join(' ')}: ${stderr}`);
  const [cpuMicroseconds, peakKb] = stderr.trim().split('\n').at(-1).split(' ').map(Number);
  return { ms: performance.now() - startedAt, cpuMs: cpuMicroseconds / 1000, peakMb: peakKb / 1024 };
}

export async function buildPackage() {
  await node([packageFile('scripts/build.js')], process.env);
}

import { readdirSync, readFileSync } from 'node:fs';
import type { Metafile } from 'esbuild';
import { packageFile } from '../../lib/platform/package-root.ts';

/** The licence of each package whose code is in a bundle. */
export function licencesOf({ inputs }: Metafile): string {
  const folders = Object.keys(inputs).flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []);
  const namesByText = new Map<string, string[]>();
  for (const folder of [...new Set(folders)].sort()) {
    const read = (file: string): string => readFileSync(packageFile(`${folder}/${file}`), 'utf8');
    const { name, version, license } = JSON.parse(read('package.json'));
    const texts = readdirSync(packageFile(folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    const text = texts.map(read).join('\n') || license;
    namesByText.set(text, [...(namesByText.get(text) ?? []), `${name} ${version}`]);
  }
  return [...namesByText].map(([text, names]) => `${names.join('\n')}\n\n${text}`).join(`\n${'='.repeat(80)}\n`);
}

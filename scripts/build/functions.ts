import { mkdir, readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { type BuildOptions, build } from 'esbuild';
import { packageFile } from '../../lib/platform/package-root.ts';
import { functionSpecs } from '../../lib/platform/topology.ts';
import { finishedDashboard } from './finished-dashboard.ts';
import { licencesOf } from './licences.ts';

/** Bundled CommonJS calls `require` for Node's own modules, and an ES module has none. */
const REQUIRE =
  "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);";

/** One file for a function, with the SDK in it so that the tested version runs. */
export const LAMBDA_BUNDLING = {
  absWorkingDir: packageFile('.'),
  outExtension: { '.js': '.mjs' },
  bundle: true,
  minify: true,
  // For stack traces that can be read without a source map.
  keepNames: true,
  legalComments: 'none',
  format: 'esm',
  platform: 'node',
  target: 'node24',
  mainFields: ['module', 'main'],
  alias: {
    '@aws-sdk/credential-provider-node': './scripts/build/lambda-credentials.ts',
    // The PDF library's Unicode tables, inline: its build for Node reads them from a file beside itself.
    '#binary-trie': './node_modules/unicode-properties/binaryTrie.browser.js',
  },
  // The SDK loads this only for a call that streams events, and billing makes none.
  external: ['@smithy/core/event-streams'],
  banner: { js: REQUIRE },
  logLevel: 'error',
} satisfies BuildOptions;

/** Writes dist/functions/NAME/index.mjs for each function, and the invoices' fonts beside the API's. */
export async function buildFunctions(): Promise<void> {
  const { outputFiles, metafile } = await build({
    ...LAMBDA_BUNDLING,
    entryPoints: Object.fromEntries(functionSpecs().map(([name]) => [`${name}/index`, `functions/${name}.ts`])),
    outdir: 'dist/functions',
    plugins: [await finishedDashboard()],
    write: false,
    metafile: true,
  });
  for (const { path, contents } of outputFiles) await replaceFile(path, contents);
  const fonts = packageFile('lib/accounts/invoices/pdf/fonts');
  for (const name of await readdir(fonts))
    await replaceFile(packageFile(`dist/functions/api/fonts/${name}`), await readFile(`${fonts}/${name}`));
  await replaceFile(packageFile('dist/THIRD-PARTY-LICENSES.txt'), licencesOf(metafile));
}

/** A synthesis that runs at the same time sees the old file or the new, and nothing else in its folder. */
async function replaceFile(path: string, contents: Uint8Array | string): Promise<void> {
  const partial = packageFile(`dist/${crypto.randomUUID()}.partial`);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(partial, contents);
  await rename(partial, path);
}

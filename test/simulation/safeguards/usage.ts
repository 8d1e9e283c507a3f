const inLib = (file, cut, put) => ({ file: `lib/${file}.ts`, cut, put, check: 'usage' });

/** What counts each event of usage outside jobs exactly once. */
export const AGAINST_MISCOUNTED_USAGE = {
  'usage outside jobs: the giving up of a batch that was never stored': inLib(
    'accounts/usage/batches',
    '(table, keyOf(id), null)',
    '({ put: () => true }, keyOf(id), null)',
  ),
  'usage outside jobs: the look at the seal after a batch is written': inLib(
    'accounts/usage/batches',
    'read.number < epoch + EPOCHS_UNTIL_SEALED',
    'true',
  ),
  "usage outside jobs: a balance's count of the charges that are on their way": inLib(
    'accounts/usage/read',
    '({ cents }) => cents !== 0n',
    '() => false',
  ),
  "usage outside jobs: the writing of a revision's batch by whoever finds it missing": inLib(
    'jobs/usage/count-events',
    'if (!shared) await commitOwnBatches(old);',
    '',
  ),
};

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
  "usage outside jobs: a balance's second look at the record": inLib(
    'accounts/usage/read',
    'tries === MOST_TRIES',
    'true',
  ),
  "usage outside jobs: a balance's posting of the charges under way": inLib(
    'accounts/usage/read',
    'await postOutbox(services, record);',
    '',
  ),
};

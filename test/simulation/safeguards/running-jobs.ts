const running = (file, cut, put) => ({ file: `lib/${file}.ts`, cut, put, check: 'running' });

/** What gives each period its own work, and keeps a job's total as it is when no period is charged. */
export const AGAINST_WRONG_PERIODS = {
  "the firm total beside a period's charges": running('core/settlement/off-path', 'firmOf(state)', 'state'),
  "the charge for a period before a job's end": running(
    'core/settlement/settlement',
    'catchUp(dateOf(event), extent)',
    ';',
  ),
  "the record that is due at a period's end": running('jobs/next-record', 'periodDueAt(job, occasion),', ''),
};

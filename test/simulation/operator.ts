import assert from 'node:assert/strict';
import { assertCured, assertRightOrFlagged } from '../support/truth.ts';
import { billOf } from './invariants.ts';

/** An operator, who is told of each misreported job that is billed short, and has the platform send its cure. */
export function operator({ jobs, observer, world, send }) {
  const misreported = jobs.filter(({ misreport }) => misreport);

  async function assertAllRightOrFlagged(some) {
    for (const each of some) {
      const { job, charges, flags } = await billOf(observer, each.jobId);
      assertRightOrFlagged(job, charges, flags, each);
      if (each.isFlaggedOnArrival) assert.ok(flags.length > 0, `With ${each.misreport}, nothing is flagged`);
      const ahead = charges.filter(({ created_at }) => created_at * 1000 > world.latestMs);
      assert.deepEqual(ahead, [], `With ${each.misreport}, a charge is dated in the future`);
    }
  }

  return {
    async whenAllIsReported() {
      await assertAllRightOrFlagged(misreported);
      send(misreported.map(({ cure }) => cure ?? []));
    },
    async atTheEnd() {
      await assertAllRightOrFlagged(misreported.filter(({ cure }) => !cure));
      for (const each of misreported.filter(({ cure }) => cure)) {
        const { job, charges } = await billOf(observer, each.jobId);
        assertCured(job, charges, each);
      }
    },
  };
}

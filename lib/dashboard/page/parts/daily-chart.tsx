import type { JSX } from 'preact';
import { useCallback } from 'preact/hooks';
import uPlot from 'uplot';
import { addMonths } from '../../../core/months.ts';
import type { Cost } from '../../../costs/schemas.ts';
import { DAY_SECONDS, date, dayOf, dayOfYear, dollars, monthName, startOf, sum } from '../format.ts';
import { Chart, LegendEntry, type Plot } from './chart.tsx';

export function DailyChart({ month, days }: { month: string; days: readonly Cost[] }): JSX.Element {
  const [start, end] = [startOf(month), startOf(addMonths(month, 1))];
  const midnights = Array.from({ length: (end - start) / DAY_SECONDS }, (_, day) => start + day * DAY_SECONDS);
  const costs = midnights.map((midnight) => days.find(({ key }) => key === dayOf(midnight)));

  const plot = useCallback(
    (colour: (name: string) => string): Plot => {
      const paths = uPlot.paths.bars?.({ size: [0.68, 40] });
      // A refund and a charge on one day go opposite ways from zero, and so are not stacked.
      const graderTops = costs.map((cost) => {
        const [compute, graders] = [Number(cost?.compute ?? 0), Number(cost?.grader_tokens ?? 0)];
        return compute * graders < 0 ? graders : compute + graders;
      });
      return {
        data: [midnights, graderTops, costs.map((cost) => Number(cost?.compute ?? 0))],
        series: ['graders', 'billed'].map((name) => ({ fill: colour(name), width: 0, paths })),
        timeRange: [start - DAY_SECONDS / 2, end - DAY_SECONDS / 2],
        timeAxis: {
          splits: ({ width }) => midnights.filter((_, day) => day % (width > 700 ? 3 : 7) === 0),
          values: (_, ticks) => ticks.map(dayOfYear),
        },
      };
    },
    [month, days],
  );

  return (
    <Chart description={`Charges by day in ${monthName(month)}. The breakdown below gives the figures.`} plot={plot}>
      {(index) => {
        const midnight = midnights[index ?? -1];
        const shown = midnight === undefined ? days : days.filter(({ key }) => key === dayOf(midnight));
        const total = (part: 'compute' | 'grader_tokens'): string => dollars(sum(...shown.map((cost) => cost[part])));
        return (
          <>
            <LegendEntry swatch="billed" name="Training time" value={total('compute')} />
            <LegendEntry swatch="graders" name="Grader tokens" value={total('grader_tokens')} />
            <span class="apart">{midnight === undefined ? monthName(month) : date(midnight)}</span>
          </>
        );
      }}
    </Chart>
  );
}

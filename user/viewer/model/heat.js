// Computes the heat map's weights over time. The cells run up each column, and then on to the next
// column.

import {chosenEvent, isIdle, matchingGroups, sampleLength} from './selection.js';

/** @import {Profile} from './profile.js' */
/** @import {State} from './state.js' */

const MAX_COLUMNS = 150;
const MAX_ROWS = 10;
const COLUMN_SECONDS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800, 3600, 21600];

/** @typedef {{cellMs: number, rows: number, columns: number, cells: Float64Array}} Heat */

// No cell is finer than the samples' times.
/** @param {Profile} profile */
function chooseGrid({durationMs, stepMs}) {
	const least = Math.max(durationMs / MAX_COLUMNS, Math.min(stepMs * MAX_ROWS, durationMs / 20));
	const steps = Math.ceil((COLUMN_SECONDS.find(s => s * 1000 >= least) ?? least / 1000) * 1000 / stepMs);
	let rows = Math.min(steps, MAX_ROWS);
	while (steps % rows)
		rows--;
	const columns = Math.max(1, Math.ceil(durationMs / (steps * stepMs)));
	return {cellMs: steps * stepMs / rows, rows, columns};
}

/** @param {Profile} profile with times @param {State} state @returns {Heat} */
export function buildHeat(profile, state) {
	const grid = chooseGrid(profile);
	const {cellMs} = grid;
	const {samples, groups} = profile;
	const cells = new Float64Array(grid.rows * grid.columns);
	const event = chosenEvent(profile, state);
	const wanted = matchingGroups(profile, state)
		.map((matches, id) => matches && (state.idle || !isIdle(groups[id])));
	for (let i = 0; i < samples.node.length; i++) {
		if (!wanted[samples.group[i]])
			continue;
		const start = samples.step[i] * profile.stepMs;
		const length = sampleLength(profile, event, i);
		const end = Math.min(start + length, cells.length * cellMs);
		for (let cell = Math.floor(start / cellMs); cell * cellMs < end; cell++) {
			const overlap = Math.min(end, (cell + 1) * cellMs) - Math.max(start, cell * cellMs);
			cells[cell] += samples.weight[i] * overlap / length;
		}
	}
	return {...grid, cells};
}

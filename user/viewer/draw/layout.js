// Where the boxes of a flame graph go.

/** @import {Box} from '../model/boxes.js' */

export const ROW_HEIGHT = 17;
export const BASELINE = 12;
// How many callers of a zoomed box stay in sight.
export const CONTEXT_ROWS = 2;
const LEAST_PIXELS = 0.7;

/**
 * @typedef {object} Cell
 * @property {Box} box
 * @property {number} x
 * @property {number} width
 * @property {Box[] | null} crowd set if the cell stands for neighbours too thin to draw alone
 */

/** @param {Cell} cell @param {number} scale @param {number} least @param {Cell[]} row */
function placeChildren({box, x}, scale, least, row) {
	/** @type {Cell | null} */
	let thin = null;
	for (const child of box.children) {
		const width = child.size * scale;
		if (width >= least) {
			row.push({box: child, x, width, crowd: null});
			thin = null;
		} else if (thin) {
			thin.width += width;
			thin.crowd?.push(child);
		} else {
			row.push(thin = {box: child, x, width, crowd: [child]});
		}
		x += width;
	}
}

/**
 * Rows of cells from the root outwards, each from left to right, with `zoomed` at full width.
 * @param {Box} zoomed @param {number} width in pixels
 */
export function layOut(zoomed, width) {
	/** @type {Cell[][]} */
	const rows = zoomed.trail().map(box => [{box, x: 0, width, crowd: null}]);
	const least = Math.max(LEAST_PIXELS, zoomed.stacks.profile.minWidthPercent * width / 100);
	for (;;) {
		/** @type {Cell[]} */
		const row = [];
		for (const cell of rows[rows.length - 1]) {
			if (!cell.crowd)
				placeChildren(cell, width / zoomed.size, least, row);
		}
		if (!row.length)
			return rows;
		rows.push(row);
	}
}

// Decides where the boxes of a flame graph go.

/** @import {Box} from '../model/boxes.js' */
/** @import {Folds} from '../model/folds.js' */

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
 * @property {Box[] | null} run set if the cell stands for folded frames, of which `box` is the first
 * @property {Cell | null} parent
 */

/**
 * The callees of all frames of a run stand on it, each where it would be if nothing were folded.
 * @param {Cell} parent @param {number} scale @param {number} least @param {Folds | null} folds @param {Cell[]} row
 */
function placeChildren(parent, scale, least, folds, row) {
	const run = parent.run ?? [parent.box];
	const place = (/** @type {number} */ member, /** @type {number} */ x) => {
		/** @type {Cell | null} */
		let thin = null;
		for (const box of run[member].children) {
			const width = box.size * scale;
			if (box === run[member + 1]) {
				place(member + 1, x);
				thin = null;
			} else if (width >= least) {
				row.push({box, x, width, crowd: null, run: folds?.runFrom(box) ?? null, parent});
				thin = null;
			} else if (thin) {
				thin.width += width;
				thin.crowd?.push(box);
			} else {
				row.push(thin = {box, x, width, crowd: [box], run: null, parent});
			}
			x += width;
		}
	};
	place(0, parent.x);
}

/**
 * Rows of cells from the root outwards, each from left to right, with `zoomed` at full width.
 * @param {Box} zoomed @param {number} width in pixels @param {Folds | null} [folds]
 */
export function layOut(zoomed, width, folds = null) {
	const callers = zoomed.trail().slice(0, -1);
	/** @type {Cell[][]} */
	const rows = [];
	for (const run of [...folds?.split(callers) ?? callers.map(box => [box]), [zoomed]])
		rows.push([{box: run[0], x: 0, width, crowd: null, run: run.length > 1 ? run : null, parent: rows.at(-1)?.[0] ?? null}]);
	const least = Math.max(LEAST_PIXELS, zoomed.stacks.profile.minWidthPercent * width / 100);
	for (;;) {
		/** @type {Cell[]} */
		const row = [];
		for (const cell of rows[rows.length - 1]) {
			if (!cell.crowd)
				placeChildren(cell, width / zoomed.size, least, folds, row);
		}
		if (!row.length)
			return rows;
		rows.push(row);
	}
}

// The heat map. Dragging picks the range that the other views show; with Shift, the baseline.

import {Palette} from '../draw/colors.js';
import {LABEL_FONT} from '../draw/labels.js';
import {buildHeat} from '../model/heat.js';
import {parseRange} from '../model/selection.js';
import {formatDuration, formatOffset, formatRange} from '../model/units.js';
import {element, snap, startDrawing} from './dom.js';

/** @import {Range} from '../model/selection.js' */
/** @import {Viewer} from './viewer.js' */

const GRID_HEIGHT = 80;
const AXIS_HEIGHT = 18;

export class HeatMap {
	/** @param {Viewer} viewer */
	constructor(viewer) {
		this.viewer = viewer;
		/** @type {{key: 'range' | 'baseline', first: number, last: number} | null} */
		this.drag = null;
		this.canvas = element('canvas', {
			tabindex: 0, role: 'application', 'aria-label': 'Heat map',
			pointerdown: event => this.startDrag(event),
			pointermove: event => this.onMove(event),
			pointerup: () => this.endDrag(),
			pointerleave: () => viewer.tooltip.hide(),
			keydown: event => this.onKey(event),
		});
		this.element = element('div', {class: 'heat', hidden: true}, this.canvas);
		new ResizeObserver(() => this.element.hidden || this.render()).observe(this.element);
	}

	get heat() {
		const {scene} = this.viewer;
		return scene.keep('heat', scene.filters, () => buildHeat(scene.profile, scene.state));
	}

	/** @param {PointerEvent} event */
	cellAt({offsetX, offsetY}) {
		const {rows, columns} = this.heat;
		const index = (/** @type {number} */ fraction, /** @type {number} */ count) =>
			Math.max(0, Math.min(count - 1, Math.floor(fraction * count)));
		return index(offsetX / this.canvas.clientWidth, columns) * rows +
			index(1 - offsetY / GRID_HEIGHT, rows);
	}

	/** @param {'range' | 'baseline'} key @returns {Range | null} */
	rangeOf(key) {
		if (this.drag?.key !== key)
			return parseRange(this.viewer.scene.state[key]);
		const {first, last} = this.drag;
		const {cellMs} = this.heat;
		return [Math.min(first, last) * cellMs, (Math.max(first, last) + 1) * cellMs];
	}

	/** @param {PointerEvent} event */
	startDrag(event) {
		const cell = this.cellAt(event);
		this.canvas.setPointerCapture(event.pointerId);
		this.drag = {key: event.shiftKey ? 'baseline' : 'range', first: cell, last: cell};
		this.render();
	}

	/** @param {PointerEvent} event */
	onMove(event) {
		const {scene, tooltip} = this.viewer;
		const {cells, cellMs} = this.heat;
		const cell = this.cellAt(event);
		if (this.drag) {
			this.drag.last = cell;
			this.render();
		}
		const dragged = this.drag && this.rangeOf(this.drag.key);
		tooltip.show(dragged ? [formatRange(dragged)] : [
			`${scene.amount(cells[cell])} in ${formatDuration(cellMs * 1e6)} at ${formatOffset(cell * cellMs)}`,
			element('div', {class: 'faint'}, 'Drag to pick a range; with Shift, a baseline'),
		], event);
	}

	endDrag() {
		if (!this.drag)
			return;
		const change = {[this.drag.key]: this.rangeOf(this.drag.key)?.join('-')};
		this.drag = null;
		this.viewer.store.change(change);
	}

	/** Arrows move the range by a column, or with Shift its end; B makes it the baseline. @param {KeyboardEvent} event */
	onKey(event) {
		const {cellMs, rows, cells} = this.heat;
		const {store} = this.viewer;
		const column = cellMs * rows;
		const step = {ArrowLeft: -column, ArrowRight: column}[event.key];
		if (event.key === 'b')
			store.change({baseline: store.current.range});
		if (!step)
			return;
		event.stopPropagation();
		const [start, end] = this.rangeOf('range') ?? [-step, column - step];
		const [from, to] = [Math.max(0, event.shiftKey ? start : start + step), end + step];
		if (from < to && to <= cells.length * cellMs)
			store.change({range: `${from}-${to}`}, true);
	}

	render() {
		const {cells, cellMs, rows, columns} = this.heat;
		const context = startDrawing(this.canvas, this.element.clientWidth, GRID_HEIGHT + AXIS_HEIGHT);
		const palette = new Palette();
		const [width, height] = [this.element.clientWidth / columns, GRID_HEIGHT / rows];
		const gap = width > 4 ? 1 : 0;
		const peak = cells.reduce((a, b) => Math.max(a, b), 0);
		const [range, baseline] = [this.rangeOf('range'), this.rangeOf('baseline')];
		cells.forEach((weight, cell) => {
			const within = (/** @type {Range | null} */ span) =>
				span && cell * cellMs >= span[0] && cell * cellMs < span[1];
			const tone = within(baseline) ? 'gone' : !range || within(range) ? 'heat' : 'faint';
			const left = Math.floor(cell / rows) * width;
			const top = GRID_HEIGHT - (cell % rows + 1) * height;
			context.fillStyle = palette.color(tone);
			context.globalAlpha = (weight ? 0.15 + 0.85 * weight / peak : 0.06) * (tone === 'faint' ? 0.5 : 1);
			context.fillRect(snap(left), snap(top), snap(left + width - gap) - snap(left), snap(height - gap));
		});
		context.globalAlpha = 1;
		context.font = LABEL_FONT;
		context.fillStyle = palette.color('faint');
		const every = [1, 2, 5, 10, 15, 30, 60].find(count => count * width >= 90) ?? columns;
		for (let column = 0; (columns - column) * width > 50; column += every)
			context.fillText(formatOffset(column * rows * cellMs), column * width, GRID_HEIGHT + 13);
	}
}

// Draws the flame graph and the icicle, reversed and callers views, on a canvas the size of the
// screen.

import {Palette} from '../draw/colors.js';
import {LABEL_FONT, LABEL_PADDING, Labeller} from '../draw/labels.js';
import {BASELINE, CONTEXT_ROWS, layOut, ROW_HEIGHT} from '../draw/layout.js';
import {paintOf} from '../draw/picture.js';
import {ORIGIN} from '../model/charge.js';
import {originOf} from '../model/folds.js';
import {element, snap, startDrawing} from './dom.js';
import {describeCell} from './tooltip.js';

/** @import {Cell} from '../draw/layout.js' */
/** @import {Scene} from '../model/scene.js' */
/** @import {Viewer} from './viewer.js' */

/** Rows from the top, and the one that holds the view's subject. @param {Scene} scene @param {number} width */
export function arrange(scene, width) {
	const {stacks, state, folds} = scene;
	if (state.view === 'callers') {
		const [callers, callees] = scene.keep('around', [stacks, scene.method], () =>
			[stacks.around(scene.method, 'callers'), stacks.around(scene.method, 'callees')]);
		const above = layOut(callers, width, folds).slice(1).reverse();
		return {rows: [...above, ...layOut(callees, width, folds)], subject: above.length};
	}
	const rows = layOut(scene.zoomed, width, folds);
	if (state.view === 'flame')
		rows.reverse();
	return {rows, subject: rows.findIndex(([{box}]) => box === scene.zoomed)};
}

export class FlameView {
	/** @param {Viewer} viewer */
	constructor(viewer) {
		this.viewer = viewer;
		this.labeller = new Labeller();
		/** @type {Cell[][]} */
		this.rows = [];
		this.subject = 0;
		this.top = 0; // of the first row
		this.shown = '';
		this.searched = '';
		/** Where the pointer or the arrow keys are. @type {{row: number, cell: Cell} | null} */
		this.cursor = null;

		this.canvas = element('canvas');
		this.outline = element('div', {class: 'outline', hidden: true});
		this.mark = element('div', {class: 'outline subject', hidden: true});
		this.sheet = element('div', {class: 'sheet'}, this.canvas, this.mark, this.outline);
		this.element = element('div', {
			class: 'flame', tabindex: 0, role: 'application', 'aria-label': 'Flame graph',
			scroll: () => this.paint(),
			mousemove: event => this.point(event),
			mouseleave: () => this.moveCursor(null),
			click: event => this.onClick(event),
			contextmenu: event => this.point(event) && viewer.openMenu(event),
		}, this.sheet);
		new ResizeObserver(() => this.element.isConnected && this.render()).observe(this.element);
	}

	get current() {
		return this.cursor && !this.cursor.cell.crowd ? this.cursor.cell.box : null;
	}

	get run() {
		return this.cursor?.cell.run ?? null;
	}

	render() {
		const {scene} = this.viewer;
		const {view} = scene.state;
		const {clientWidth, clientHeight} = this.element;
		({rows: this.rows, subject: this.subject} = arrange(scene, clientWidth));
		const height = this.rows.length * ROW_HEIGHT;
		const spare = Math.max(0, clientHeight - height);
		this.top = view === 'flame' ? spare : view === 'callers' ? Math.floor(spare / 2) : 0;
		this.sheet.style.height = `${height + spare}px`;

		const shown = [view, scene.state.zoom, scene.state.method, height, clientHeight].join();
		if (shown !== this.shown)
			this.scrollToSubject();
		const searched = [scene.state.search, scene.state.regex].join();
		if (scene.search && (shown !== this.shown || searched !== this.searched) && !scene.search.matches(scene.zoomed))
			this.reveal(cell => paintOf(cell, scene.search, 0).tone === 'match');
		[this.shown, this.searched] = [shown, searched];
		this.mark.hidden = view !== 'callers';
		this.mark.style.cssText = `left:0; width:${clientWidth - 1}px; top:${this.top + this.subject * ROW_HEIGHT}px; height:${ROW_HEIGHT - 1}px`;
		this.moveCursor(null);
		this.paint();
	}

	scrollToSubject() {
		const {state: {view}, folds, zoomed} = this.viewer.scene;
		const room = this.element.clientHeight - ROW_HEIGHT;
		const context = CONTEXT_ROWS * ROW_HEIGHT;
		const offset = view === 'flame' ? room - context : view === 'callers' ? room / 2 : context;
		this.element.scrollTop = this.top + this.subject * ROW_HEIGHT - offset;
		if (folds && !zoomed.parent && view !== 'callers')
			this.reveal(({box, width}) => width >= this.element.clientWidth / 10 && originOf(box) === ORIGIN.application);
	}

	/** Unless such a cell is on the screen, scrolls to the widest one, or of those the nearest. @param {(cell: Cell) => boolean} isWanted */
	reveal(isWanted) {
		const {scrollTop, clientHeight} = this.element;
		let best = {y: -1, width: 0, distance: 0};
		for (const [index, row] of this.rows.entries()) {
			const width = row.reduce((most, cell) => isWanted(cell) ? Math.max(most, cell.width) : most, 0);
			const [y, distance] = [this.top + index * ROW_HEIGHT, Math.abs(index - this.subject)];
			if (width && y >= scrollTop && y + ROW_HEIGHT <= scrollTop + clientHeight)
				return;
			if (width > best.width || (width && width === best.width && distance < best.distance))
				best = {y, width, distance};
		}
		if (best.width)
			this.element.scrollTop = best.y - clientHeight / 2;
	}

	paint() {
		const {scene} = this.viewer;
		const {clientWidth, clientHeight, scrollTop} = this.element;
		const context = startDrawing(this.canvas, clientWidth, clientHeight);
		const palette = new Palette();
		const {search, zoomed: {depth}} = scene;
		const height = snap(ROW_HEIGHT - 1);
		context.font = LABEL_FONT;
		this.rows.forEach((row, index) => {
			const y = snap(this.top + index * ROW_HEIGHT - scrollTop);
			if (y < -ROW_HEIGHT || y > clientHeight)
				return;
			for (const cell of row) {
				const {tone, opacity} = paintOf(cell, search, depth);
				const x = snap(cell.x);
				const width = snap(cell.x + cell.width - (cell.width > 3 ? 1 : 0)) - x;
				context.globalAlpha = opacity;
				context.fillStyle = palette.color(tone);
				if (width < 8) {
					context.fillRect(x, y, width || (tone === 'match' ? 1 : cell.width), height);
					continue;
				}
				context.beginPath();
				context.roundRect(x, y, width, height, 2);
				context.fill();
				context.globalAlpha = 1;
				context.fillStyle = palette.color(opacity < 0.6 ? 'text' : 'label');
				if (!cell.crowd)
					context.fillText(this.labeller.fit(cell, width), x + LABEL_PADDING, y + BASELINE);
			}
		});
	}

	/** @param {{row: number, cell: Cell} | null} cursor @param {{clientX: number, clientY: number}} [pointer] */
	moveCursor(cursor, pointer) {
		const {tooltip, scene} = this.viewer;
		this.cursor = cursor;
		this.outline.hidden = !cursor;
		this.element.style.cursor = cursor ? 'pointer' : '';
		if (!cursor) {
			tooltip.hide();
			return;
		}
		const {x, width} = cursor.cell;
		this.outline.style.cssText = `left:${x}px; width:${Math.max(width - 1, 1)}px;` +
			`top:${this.top + cursor.row * ROW_HEIGHT}px; height:${ROW_HEIGHT - 1}px`;
		if (!pointer)
			this.outline.scrollIntoView({block: 'nearest'});
		const {left, top} = this.outline.getBoundingClientRect();
		tooltip.show(describeCell(cursor.cell, scene), pointer ?? {clientX: left, clientY: top + 8});
	}

	/** @param {MouseEvent} event */
	point(event) {
		const {left, top} = this.sheet.getBoundingClientRect();
		const x = event.clientX - left;
		const row = Math.floor((event.clientY - top - this.top) / ROW_HEIGHT);
		const cell = this.rows[row]?.find(each => x >= each.x && x < each.x + each.width);
		this.moveCursor(cell ? {row, cell} : null, event);
		return cell;
	}

	/** @param {MouseEvent} event */
	onClick(event) {
		const cell = this.point(event);
		if (!cell)
			return;
		const hides = event.ctrlKey || event.altKey || event.metaKey;
		if (!hides)
			this.viewer.activate(cell.crowd ? cell.box.parent ?? cell.box : cell.box);
		else if (!cell.crowd)
			this.viewer.hideStack(cell.box);
	}

	/** The widest box that touches the cursor in a row next to it. @param {number} row @param {Cell} from */
	neighbour(row, from) {
		const touches = (/** @type {Cell} */ cell) => !cell.crowd &&
			(cell.parent === from || cell === from.parent || !cell.parent || !from.parent);
		return this.rows[row]?.filter(touches).sort((a, b) => b.width - a.width)[0];
	}

	/** @param {string} key @returns {boolean} whether it was an arrow */
	onArrow(key) {
		const [across, down] = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1],
			ArrowDown: [0, 1]}[key] ?? [];
		if (down === undefined)
			return false;
		const {row, cell: from} = this.cursor ?? {row: this.subject, cell: this.rows[this.subject][0]};
		const drawn = this.rows[row].filter(cell => !cell.crowd);
		const cell = down ? this.neighbour(row + down, from) : drawn[drawn.indexOf(from) + across];
		this.moveCursor(cell ? {row: row + down, cell} : {row, cell: from});
		return true;
	}
}

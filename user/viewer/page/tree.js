// The call tree, which opens along the hottest path.

import {toneOf} from '../draw/colors.js';
import {counted} from '../model/units.js';
import {barCell, button, element, fill, nameElement, swatch} from './dom.js';
import {RowsView} from './rows.js';

/** @import {Box} from '../model/boxes.js' */
/** @import {Viewer} from './viewer.js' */

const PAGE = 100;
const INDENT = 11;

/** @param {Box} box */
function heaviestFirst(box) {
	return [...box.children].sort((a, b) => b.size - a.size);
}

/** @extends {RowsView<Box>} */
export class TreeView extends RowsView {
	/** @param {Viewer} viewer */
	constructor(viewer) {
		super(viewer, 'Call tree');
		/** How many children each open box shows. @type {WeakMap<Box, number>} */
		this.opened = new WeakMap();
	}

	/** Opens the box, and goes on while one callee has that part of its caller. @param {Box} box @param {number} part */
	expand(box, part) {
		for (let next = box; next;) {
			this.opened.set(next, PAGE);
			const [child] = heaviestFirst(next);
			if (!child || child.size < part * next.size)
				break;
			next = child;
		}
	}

	/** @param {Box} box */
	toggle(box) {
		if (this.opened.get(box))
			this.opened.set(box, 0);
		else
			this.expand(box, 0.99);
		this.current = box;
		this.render();
	}

	/** @param {Box} box @param {number} level */
	boxRow(box, level) {
		const {scene} = this.viewer;
		const open = Boolean(this.opened.get(box));
		const row = this.makeRow(box, () => this.toggle(box),
			barCell(scene.share(box.value), box.value / scene.root.value),
			element('td', {class: 'number'}, scene.amount(box.value)),
			element('td', {class: 'number'}, scene.stacks.compared ? scene.change(box.value, box.base) :
				box.self >= 0.5 && scene.share(box.self)),
			element('td', {class: scene.search?.matches(box) ? 'match' : false,
				style: `padding-left:${8 + level * INDENT}px`},
			element('i', {class: 'twisty'}), swatch(toneOf(box)), nameElement(box.name)));
		if (box.children.length)
			row.setAttribute('aria-expanded', String(open));
		return row;
	}

	/** @param {Box} box @param {number} level @param {HTMLElement[]} rows */
	addRows(box, level, rows) {
		rows.push(this.boxRow(box, level));
		const limit = this.opened.get(box) ?? 0;
		if (!limit)
			return rows;
		for (const child of heaviestFirst(box).slice(0, limit))
			this.addRows(child, level + 1, rows);
		const showMore = () => {
			this.opened.set(box, limit + PAGE);
			this.render();
		};
		if (box.children.length > limit) {
			rows.push(element('tr', {}, element('td', {colspan: 3}),
				element('td', {style: `padding-left:${24 + level * INDENT}px`},
					button(counted(box.children.length - limit, 'more callee'), showMore, {class: 'link'}))));
		}
		return rows;
	}

	render() {
		const {zoomed, stacks} = this.viewer.scene;
		if (!this.opened.has(zoomed))
			this.expand(zoomed, 0.25);
		fill(this.head, ...['Total', '', stacks.compared ? 'Change' : 'Self']
			.map(text => element('th', {class: 'number'}, text)), element('th', {}, 'Call'));
		this.showRows(() => this.addRows(zoomed, 0, []));
	}

	/** @param {string} key */
	onArrow(key) {
		const box = this.current;
		if (!box || (key !== 'ArrowLeft' && key !== 'ArrowRight'))
			return super.onArrow(key);
		const open = Boolean(this.opened.get(box)) && box.children.length > 0;
		if (open === (key === 'ArrowLeft'))
			this.toggle(box);
		else if (open)
			super.onArrow('ArrowDown');
		else if (key === 'ArrowLeft' && box.parent && this.rows.has(box.parent))
			this.choose(box.parent);
		return true;
	}
}

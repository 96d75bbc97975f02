// The call tree, which opens along the hottest path.

import {toneOf} from '../draw/colors.js';
import {runSpellings} from '../draw/labels.js';
import {counted} from '../model/units.js';
import {barCell, button, element, fill, nameElement, swatch} from './dom.js';
import {RowsView} from './rows.js';

/** @import {Box} from '../model/boxes.js' */
/** @import {Search} from '../model/search.js' */
/** @import {Viewer} from './viewer.js' */

const PAGE = 100;
const INDENT = 11;
const OPENED_HITS = 20;

/** @extends {RowsView<Box>} */
export class TreeView extends RowsView {
	/** @param {Viewer} viewer */
	constructor(viewer) {
		super(viewer, 'Call tree', 'treegrid');
		/** @type {Search | null} */
		this.searched = null;
		/** How many children each open box shows. @type {WeakMap<Box, number>} */
		this.opened = new WeakMap();
	}

	/** @param {Box} box */
	runFrom(box) {
		const {folds, zoomed} = this.viewer.scene;
		return box === zoomed ? null : folds?.runFrom(box) ?? null;
	}

	get run() {
		return this.current && this.runFrom(this.current);
	}

	/** The heaviest first. Those of a run are the callees of all its frames. @param {Box} box */
	childrenOf(box) {
		const run = this.runFrom(box) ?? [box];
		return run.flatMap((member, i) => member.children.filter(child => child !== run[i + 1])).sort((a, b) => b.size - a.size);
	}

	/** Opens the box, and goes on while one callee has that part of its caller. @param {Box} box @param {number} part */
	expand(box, part) {
		for (let next = box; next;) {
			this.opened.set(next, PAGE);
			const [child] = this.childrenOf(next);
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
		const run = this.runFrom(box);
		const row = this.makeRow(box, () => this.toggle(box),
			barCell(scene.share(box.value), box.value / scene.root.value),
			element('td', {class: 'number'}, scene.amount(box.value)),
			element('td', {class: 'number'}, scene.stacks.compared ? scene.change(box.value, box.base) :
				!run && !scene.isReversed && box.self >= 0.5 && scene.share(box.self)),
			element('td', {class: scene.search?.matches(box) ? 'match' : false,
				style: `padding-left:${8 + level * INDENT}px`},
			element('i', {class: 'twisty'}), swatch(run && !scene.stacks.compared ? 'folded' : toneOf(box)),
			!run ? nameElement(box.name) : button(runSpellings(run)[1], event => {
				event.stopPropagation();
				this.viewer.unfold(run);
			}, {class: 'plain faint', title: 'Unfold', tabindex: -1})));
		if (this.childrenOf(box).length)
			row.setAttribute('aria-expanded', String(open));
		return row;
	}

	/** @param {Box} box @param {number} level @param {HTMLElement[]} rows */
	addRows(box, level, rows) {
		rows.push(this.boxRow(box, level));
		const limit = this.opened.get(box) ?? 0;
		if (!limit)
			return rows;
		const children = this.childrenOf(box);
		for (const child of children.slice(0, limit))
			this.addRows(child, level + 1, rows);
		const showMore = () => {
			this.opened.set(box, limit + PAGE);
			this.render();
		};
		if (children.length > limit) {
			rows.push(element('tr', {}, element('td', {colspan: 3}),
				element('td', {style: `padding-left:${24 + level * INDENT}px`},
					button(counted(children.length - limit, 'more callee'), showMore, {class: 'link'}))));
		}
		return rows;
	}

	render() {
		const {zoomed, stacks, search, hits, isReversed} = this.viewer.scene;
		if (!this.opened.has(zoomed))
			this.expand(zoomed, 0.25);
		const found = search === this.searched ? [] : hits.slice(0, OPENED_HITS);
		this.searched = search;
		for (const caller of found.flatMap(hit => hit.trail().slice(0, -1)))
			this.opened.set(caller, this.opened.get(caller) || PAGE);
		fill(this.head, ...['Total', '', stacks.compared ? 'Change' : isReversed ? '' : 'Self']
			.map(text => element('th', {class: 'number'}, text)), element('th', {}, 'Call'));
		this.showRows(() => this.addRows(zoomed, 0, []));
		this.rows.get(found[0])?.scrollIntoView({block: 'nearest'});
	}

	/** @param {string} key */
	onArrow(key) {
		const box = this.current;
		if (!box || (key !== 'ArrowLeft' && key !== 'ArrowRight'))
			return super.onArrow(key);
		const open = Boolean(this.opened.get(box)) && this.childrenOf(box).length > 0;
		if (open === (key === 'ArrowLeft'))
			this.toggle(box);
		else if (open)
			super.onArrow('ArrowDown');
		else if (key === 'ArrowLeft')
			this.choose(box.trail().reverse().slice(1).find(caller => this.rows.has(caller)) ?? box);
		return true;
	}
}

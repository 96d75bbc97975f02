// What the call tree and the table of methods share: rows that the keyboard and the menu act on.

import {element, fill} from './dom.js';

/** @import {Box} from '../model/boxes.js' */
/** @import {Child} from './dom.js' */
/** @import {Subject, Viewer} from './viewer.js' */

/** @template {Subject} T */
export class RowsView {
	/** @param {Viewer} viewer @param {string} label @param {string | false} [role] of the table */
	constructor(viewer, label, role = false) {
		this.viewer = viewer;
		/** @type {T | null} */
		this.current = null;
		/** @type {Map<T, HTMLElement>} */
		this.rows = new Map();
		this.head = element('tr');
		this.body = element('tbody');
		this.element = element('div', {class: 'rows', tabindex: 0},
			element('table', {'aria-label': label, role}, element('thead', {}, this.head), this.body));
	}

	/** The folded frames that the current row stands for. @returns {Box[] | null} */
	get run() {
		return null;
	}

	/** @param {T} item @param {() => void} click @param {Child[]} cells */
	makeRow(item, click, ...cells) {
		const row = element('tr', {
			class: item === this.current && 'current',
			click,
			mousemove: () => this.choose(item),
			contextmenu: event => {
				this.choose(item);
				this.viewer.openMenu(event);
			},
		}, ...cells);
		this.rows.set(item, row);
		return row;
	}

	/** @param {() => Child[]} makeRows */
	showRows(makeRows) {
		this.rows.clear();
		fill(this.body, ...makeRows());
		if (this.current && !this.rows.has(this.current))
			this.current = null;
	}

	/** @param {T} item */
	choose(item) {
		if (this.current)
			this.rows.get(this.current)?.classList.remove('current');
		this.current = item;
		this.rows.get(item)?.classList.add('current');
	}

	/** @param {string} key @returns {boolean} whether it was an arrow */
	onArrow(key) {
		if (key !== 'ArrowUp' && key !== 'ArrowDown')
			return false;
		const items = [...this.rows.keys()];
		const item = items[this.current ? items.indexOf(this.current) + (key === 'ArrowUp' ? -1 : 1) : 0];
		if (item) {
			this.choose(item);
			this.rows.get(item)?.scrollIntoView({block: 'nearest'});
		}
		return true;
	}
}

// The table of methods. A search narrows it, and a row leads to the method's callers.

import {changeTone} from '../draw/colors.js';
import {counted} from '../model/units.js';
import {barCell, button, element, nameElement, refill, swatch} from './dom.js';
import {RowsView} from './rows.js';

/** @import {Method} from '../model/methods.js' */
/** @import {Viewer} from './viewer.js' */

const PAGE = 200;
const OWN = 'The method itself, with what it calls in the JDK, in frameworks and in the kernel';

/** @type {Record<string, (a: Method, b: Method) => number>} */
const ORDERS = {
	self: (a, b) => b.self - a.self,
	total: (a, b) => b.value - a.value,
	'self-change': (a, b) => b.self - b.baseSelf - (a.self - a.baseSelf),
	'total-change': (a, b) => b.value - b.base - (a.value - a.base),
	name: (a, b) => a.name < b.name ? -1 : 1,
};

/** @extends {RowsView<Method>} */
export class TableView extends RowsView {
	/** @param {Viewer} viewer */
	constructor(viewer) {
		super(viewer, 'Methods');
		this.limit = PAGE;
	}

	// A leading minus turns the order round.
	get order() {
		const {state: {sort}, stacks} = this.viewer.scene;
		const key = sort.replace(/^-/, '');
		if (Object.hasOwn(ORDERS, key))
			return {key, turned: key !== sort};
		return {key: stacks.compared ? 'self-change' : 'self', turned: false};
	}

	/** @param {string} column @param {string} text */
	heading(column, text) {
		const {key, turned} = this.order;
		const sort = key === column && !turned ? `-${column}` : column;
		const direction = turned === (column === 'name') ? 'descending' : 'ascending';
		return element('th', {class: column !== 'name' && 'number', 'aria-sort': key === column && direction},
			button(text, () => this.viewer.store.change({sort}), {title: text === 'Own' && OWN}));
	}

	/** @param {Method} method */
	methodRow(method) {
		const {scene} = this.viewer;
		const {compared, total} = scene.stacks;
		const pair = (/** @type {number} */ value, /** @type {number} */ base) => [
			barCell(scene.share(value), value / total[0]),
			element('td', {class: 'number'}, compared ? scene.change(value, base) : scene.amount(value)),
		];
		return this.makeRow(method, () => this.viewer.open(method),
			...pair(method.self, method.baseSelf), ...pair(method.value, method.base),
			element('td', {}, swatch(compared ? changeTone(method) : method.kind), nameElement(method.name)));
	}

	render() {
		const {methods, search, charges, stacks: {compared}, selection: {event}} = this.viewer.scene;
		const {key, turned} = this.order;
		const listed = methods.filter(({name}) => !search || search.names.has(name))
			.sort((a, b) => turned ? ORDERS[key](b, a) : ORDERS[key](a, b));
		const change = (/** @type {string} */ column) =>
			compared ? this.heading(column, 'Change') : element('th', {class: 'number'});
		refill(this.head, this.heading('self', charges.toLeaf ? 'Self' : 'Own'), change('self-change'),
			this.heading('total', 'Total'), change('total-change'), this.heading('name', event.level ? 'Name' : 'Method'));
		const showMore = () => {
			this.limit += PAGE;
			this.render();
		};
		this.showRows(() => [
			...listed.slice(0, this.limit).map(method => this.methodRow(method)),
			listed.length > this.limit && element('tr', {}, element('td', {colspan: 4}), element('td', {},
				button(counted(listed.length - this.limit, event.level ? 'more row' : 'more method'), showMore, {class: 'link'}))),
		]);
	}
}

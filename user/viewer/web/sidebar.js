// The labels of the selection, heaviest first. A click filters by one value.

import {formatAverage} from '../model/rates.js';
import {formatShare} from '../model/units.js';
import {button, element} from '../page/dom.js';
import {termFor} from './terms.js';

/** @import {Label, Labels} from './api.js' */
/** @import {App} from './app.js' */

/** @param {App} app @param {Label} label @param {Labels} reply */
function valueButtons(app, {key, values}, reply) {
	const {where} = app.choices;
	// Rates are over each value's own time, so their order is not that of the totals.
	const sizeOf = (/** @type {Label['values'][number]} */ {total, seconds}) => reply.level || key === 'service' ? total / (seconds || 1) : total;
	return values.filter(({value}) => value).sort((a, b) => sizeOf(b) - sizeOf(a)).map(({value, total, seconds}) => {
		const term = termFor(key, value);
		const chosen = where.includes(term);
		const others = where.filter(each => !each.startsWith(`${key}=`));
		const click = (/** @type {MouseEvent} */ event) => app.change({
			where: event.altKey ? [...others, `${key}!=${value}`] : chosen ? others : [...others, term],
		});
		// The API averages a level over the whole selection's time, in which a value may have had only a part.
		const amount = reply.level ? formatAverage(total * reply.seconds / (seconds || reply.seconds || 1), seconds, reply) :
			key === 'service' ? formatAverage(total, seconds, reply) : formatShare(total, reply.total);
		return button(element('span', {}, element('span', {}, value), element('span', {}, amount)), click, {
			class: 'value', 'aria-pressed': String(chosen), title: `${term} (Alt+click leaves it out)`,
			style: `--bar:${(100 * total / reply.total).toFixed(1)}%`,
		});
	});
}

/** @param {App} app @param {Label} label @param {Labels} reply */
function section(app, label, reply) {
	const {key, distinct, values} = label;
	const toggle = (/** @type {Event} */ {target}) =>
		app.unfolded[/** @type {HTMLDetailsElement} */ (target).open ? 'add' : 'delete'](key);
	return element('details', {open: app.unfolded.has(key), toggle, 'data-label': key},
		element('summary', {}, key, element('span', {class: 'faint'}, ` ${distinct}`)),
		element('div', {class: 'values'}, ...valueButtons(app, label, reply),
			distinct > values.length && element('div', {class: 'faint'}, `and ${distinct - values.length} more`)));
}

/**
 * @param {App} app @param {Labels} selected
 * @param {Labels} anyService without the filter on services, so that all stay one click away
 */
export function listSections(app, selected, anyService) {
	return [
		...anyService.labels.filter(({key}) => key === 'service').map(label => section(app, label, anyService)),
		...selected.labels.filter(({key}) => key !== 'service' && key !== 'idle')
			.map(label => section(app, label, selected)),
	];
}

// Weight over time, as people think of it: CPU time in cores, waiting in threads.

import {isWaiting} from '../model/selection.js';
import {formatNumber, formatWeight} from '../model/units.js';

/** @import {Unit} from '../model/profile.js' */

/** @param {number} rate as the API gives it @param {{event: string, unit: Unit}} measured */
export function formatRate(rate, {event, unit}) {
	if (unit === 'events')
		return `${formatNumber(rate)}/s`;
	if (unit === 'bytes')
		return `${formatWeight(rate, {name: event, unit, weighted: true})}/s`;
	const number = rate && rate < 0.001 ? '<0.001' : formatNumber(Number(rate.toFixed(3)));
	return `${number} ${isWaiting({name: event}) ? 'thread' : 'core'}${number === '1' ? '' : 's'}`;
}

/** @param {number} weight @param {number} seconds @param {{event: string, unit: Unit}} measured */
export function formatAverage(weight, seconds, measured) {
	return formatRate(weight / (seconds || 1) / (measured.unit === 'nanoseconds' ? 1e9 : 1), measured);
}

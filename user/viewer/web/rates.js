// Weight over time, as people think of it: CPU time in cores, waiting in threads.

import {formatNumber, formatWeight} from '../model/units.js';

/** @import {Unit} from '../model/profile.js' */

/** @param {number} rate as the API gives it @param {{event: string, unit: Unit, timed: boolean}} measured */
export function formatRate(rate, {event, unit, timed}) {
	if (unit === 'events')
		return `${formatNumber(rate)}/s`;
	if (unit === 'bytes')
		return `${formatWeight(rate, {name: event, unit, weighted: true})}/s`;
	const number = rate && rate < 0.001 ? '<0.001' : formatNumber(Number(rate.toFixed(3)));
	return `${number} ${timed ? 'thread' : 'core'}${number === '1' ? '' : 's'}`;
}

/** @param {number} weight @param {number} seconds @param {{event: string, unit: Unit, timed: boolean}} measured */
export function formatAverage(weight, seconds, measured) {
	return formatRate(weight / (seconds || 1) / (measured.unit === 'nanoseconds' ? 1e9 : 1), measured);
}

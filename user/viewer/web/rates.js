// Weight over time, as people think of it: CPU time in cores, waiting in threads. A level, such as
// the resident memory, comes from the API as an average already.

import {formatNumber, formatWeight} from '../model/units.js';

/** @import {Measured} from './api.js' */

/** @param {number} rate as the API gives it @param {Measured} measured */
export function formatRate(rate, {event, unit, timed, level}) {
	if (unit === 'events')
		return `${formatNumber(rate)}/s`;
	if (unit === 'bytes')
		return `${formatWeight(rate, {name: event, unit, weighted: true})}${level ? '' : '/s'}`;
	const number = rate && rate < 0.001 ? '<0.001' : formatNumber(Number(rate.toFixed(3)));
	return `${number} ${timed ? 'thread' : 'core'}${number === '1' ? '' : 's'}`;
}

/** @param {number} weight @param {number} seconds @param {Measured} measured */
export function formatAverage(weight, seconds, measured) {
	if (measured.level)
		return formatRate(weight, measured);
	return formatRate(weight / (seconds || 1) / (measured.unit === 'nanoseconds' ? 1e9 : 1), measured);
}

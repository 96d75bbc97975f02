// Formats weight over time as a rate: CPU time in cores, and waiting in threads. A level, such as
// the resident memory, already comes from the API as an average.

import {formatNumber, formatWeight} from './units.js';

/** @import {Unit} from './profile.js' */

// Parts of the API's replies, which docs/api.md describes.
/** @typedef {{event: string, unit: Unit, timed: boolean, level: boolean, seconds: number, warnings: string[]}} Measured */
/** @typedef {{value?: string, total: number, weights: number[], running_ms?: number[]}} Series */
/** @typedef {Measured & {events: string[], by: string, start: number, step: number, buckets: number, running_ms: number[], series: Series[], other: Series | null}} Timeline */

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

// Formats quantities for people to read.

/** @import {ProfileEvent} from './profile.js' */

/** @type {[number, string][]} */
const DURATIONS = [[3600e9, 'h'], [60e9, 'min'], [1e9, 's'], [1e6, 'ms'], [1e3, 'µs'], [1, 'ns']];
/** @type {[number, string][]} */
const SIZES = [[2 ** 40, 'TiB'], [2 ** 30, 'GiB'], [2 ** 20, 'MiB'], [1024, 'KiB'], [1, 'B']];

/** @param {number} count */
export function formatCount(count) {
	return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** Three significant digits. @param {number} value */
export function formatNumber(value) {
	return value >= 100 ? formatCount(value) : String(Number(value.toPrecision(3)));
}

/** @param {number} value @param {[number, string][]} scales */
function scaled(value, scales) {
	const [size, unit] = scales.find(([least]) => value >= least) ?? scales[scales.length - 1];
	return `${formatNumber(value / size)} ${unit}`;
}

/** @param {number} ns */
export function formatDuration(ns) {
	return ns ? scaled(ns, DURATIONS) : '0 s';
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
	return `${formatCount(count)} ${noun}${Math.round(count) === 1 ? '' : 's'}`;
}

/** @param {number} weight @param {ProfileEvent} event */
export function formatWeight(weight, {unit}) {
	if (unit === 'events')
		return formatCount(weight);
	return unit === 'bytes' ? scaled(weight, SIZES) : formatDuration(weight);
}

/** @param {number} part @param {number} whole */
export function formatShare(part, whole) {
	const percent = whole ? Math.max(0, 100 * part / whole) : 0;
	if (percent > 1e-9 && percent < 0.01)
		return '<0.01%';
	return `${Number(percent.toFixed(percent < 1 ? 2 : 1))}%`;
}

/** @param {number} change @param {(size: number) => string} format */
export function formatSigned(change, format) {
	return (change < 0 ? '−' : '+') + format(Math.abs(change));
}

/** Local time, as 2025-03-09 14:05:59. @param {number} unixMs */
export function formatTime(unixMs) {
	const local = new Date(unixMs - new Date(unixMs).getTimezoneOffset() * 60e3);
	return local.toISOString().slice(0, 19).replace('T', ' ');
}

/** @param {number} ms from the start */
export function formatOffset(ms) {
	if (ms < 60e3)
		return `${Number((ms / 1000).toFixed(3))} s`;
	const seconds = Number((ms % 60e3 / 1000).toFixed(3));
	return `${Math.floor(ms / 60e3)} min${seconds ? ` ${seconds} s` : ''}`;
}

/** @param {[number, number]} range */
export function formatRange([from, to]) {
	return `${formatOffset(from)} to ${formatOffset(to)}`;
}

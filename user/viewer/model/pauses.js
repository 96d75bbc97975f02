// Finds out whether a JVM spent a large share of the recording in pauses.

/** @import {Profile} from './profile.js' */

// user/format/text/pauses.c has the same limit.
const NOTABLE_PART = 0.05;

/**
 * The pauses of different JVMs overlap, so this describes only the JVM that paused most. `longest`
 * is a row of the pauses, and `pid` is set if other JVMs paused too.
 * @param {Profile} profile @param {string} event @param {string} process the chosen one, or ""
 */
export function findNotablePauses({pauses, details, properties, durationMs, leadMs}, event, process) {
	/** @type {Map<string, {totalMs: number, longest: number}>} */
	const jvms = new Map();
	pauses.length.forEach((ms, row) => {
		const {labels} = details[pauses.detail[row]];
		if (process && labels.process !== process)
			return;
		const key = `${labels.host} ${labels.pid ?? labels.process}`;
		const {totalMs, longest} = jvms.get(key) ?? {totalMs: 0, longest: row};
		jvms.set(key, {totalMs: totalMs + ms, longest: ms > pauses.length[longest] ? row : longest});
	});
	const [most] = [...jvms.values()].sort((a, b) => b.totalMs - a.totalMs);
	// A profile from a store may have gaps.
	const recordedMs = Number(properties[`running ns of ${event}`]) / 1e6 || durationMs - leadMs;
	if (!most || recordedMs <= 0 || most.totalMs < NOTABLE_PART * recordedMs)
		return null;
	return {...most, recordedMs, pid: jvms.size > 1 ? details[pauses.detail[most.longest]].labels.pid : ''};
}

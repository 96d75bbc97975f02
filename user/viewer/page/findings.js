// Writes the findings above the graph: why requests were slow, how long the JVM was paused, and
// where most of the selection was spent. A click on a line opens the view that shows it.

import {shortName} from '../draw/labels.js';
import {JVM_WORK} from '../model/charge.js';
import {MAX_FINDINGS} from '../model/findings.js';
import {isWaiting} from '../model/selection.js';
import {formatShare} from '../model/units.js';
import {button, element} from './dom.js';
import {summarizePause} from './lane_text.js';

/** @import {Finding} from '../model/findings.js' */
/** @import {Scene} from '../model/scene.js' */
/** @import {Child} from './dom.js' */
/** @import {Viewer} from './viewer.js' */

const PATH_ENDS = 3;

/** @type {Record<string, string>} */
const STATES = {
	running: 'running', runnable: 'waiting for a CPU', throttled: 'held back by the CPU quota',
	monitor: 'waiting for a lock', park: 'parked', wait: 'waiting to be notified', sleep: 'sleeping',
	net: 'waiting for the network', disk: 'waiting for the disk', safepoint: 'stopped by the JVM',
};

/** The lines of each paragraph. @param {string} text */
export function paragraphs(text) {
	return text.split('\n\n').map(part => part.trim()).filter(Boolean).map(part => part.split(/\n\s*/));
}

/** @param {Child} lead @param {Child[]} details @param {() => void} open */
function row(lead, details, open) {
	return element('li', {}, button(lead, open, {class: 'lead'}), ' ', ...details);
}

/** @param {Viewer} viewer */
function listVerdict(viewer) {
	const {profile: {report}, selection, stacks} = viewer.scene;
	if (!report || report.event !== selection.event.name || stacks.compared)
		return [];
	return paragraphs(report.verdict).slice(0, report.causes.length || 1).map(([first, ...rest], i) =>
		row(first, [element('span', {class: 'faint'}, rest.join(' '))], () => report.causes[i]?.request ?
			viewer.showRequest(report.causes[i].request) : viewer.switchView('requests')));
}

/** @param {Viewer} viewer */
function pauseRow({scene, store, hasLanes}) {
	const pauses = isWaiting(scene.selection.event) && !scene.stacks.compared && scene.notablePauses;
	if (!pauses)
		return null;
	const lead = `The JVM${pauses.pid ? ` with pid ${pauses.pid}` : ''} was paused`;
	const details = [element('b', {}, formatShare(pauses.totalMs, pauses.recordedMs)), ' ',
		element('span', {class: 'faint'}, `of the time. The longest pause took ${summarizePause(scene.profile, pauses.longest)}`)];
	return hasLanes ? row(lead, details, () => store.change({timeline: '1'})) : element('li', {}, lead, ' ', ...details);
}

/** @param {Finding} finding */
function nameOf({name, box}) {
	const path = box?.trail().slice(1).map(each => each.name) ?? [shortName(name)];
	return (path.length > 2 * PATH_ENDS + 1 ? [...path.slice(0, PATH_ENDS), '…', ...path.slice(-PATH_ENDS)] : path).join(' › ');
}

/** @param {Scene} scene @param {Finding} finding */
function describe(scene, {name, value, base, withCallees, line, callee, type, state, peer, holder}) {
	if (scene.stacks.compared)
		return `${scene.side(base)} → ${scene.side(value)}${withCallees ? ' with its callees' : ''}`;
	const doing = [STATES[state ?? ''], type && `of ${type}`, callee && `in ${shortName(callee)}`].filter(Boolean).join(' ');
	return [scene.quantity(value), ...Object.hasOwn(JVM_WORK, name) ? [JVM_WORK[name]] :
		[doing && `mostly ${doing}`, peer && `on ${peer}`, holder && `held by ${holder}`, line && `at\u00a0line\u00a0${line}`],
	].filter(Boolean).join(', ');
}

/** @param {Scene} scene */
function titleOf({stacks, selection: {event}}) {
	if (stacks.compared || event.level)
		return stacks.compared ? 'Grew most' : 'Largest';
	return isWaiting(event) || event.unit === 'nanoseconds' ? 'Most time in' : event.unit === 'bytes' ? 'Most bytes from' : 'Most in';
}

/** @param {Viewer} viewer */
export function listFindingParts(viewer) {
	const {scene} = viewer;
	if (scene.emptySide || (!scene.root.size && !scene.profile.report))
		return [];
	const verdict = listVerdict(viewer);
	const pauses = pauseRow(viewer);
	const findings = scene.findings.slice(0, MAX_FINDINGS - verdict.length).map(finding => row(
		element('span', {title: finding.name}, nameOf(finding)),
		[element('b', {}, scene.stacks.compared ? scene.change(finding.value, finding.base) : scene.share(finding.value)),
			' ', element('span', {class: 'faint'}, describe(scene, finding))],
		() => finding.box ? viewer.showPath(finding.box) : viewer.showCallers(finding)));
	const nothing = scene.stacks.compared && !findings.length && scene.root.size > 0 && element('li', {}, 'Nothing grew.');
	return [
		verdict.length > 0 && element('div', {class: 'verdict'}, element('h2', {}, 'Slow requests'), element('ul', {}, ...verdict)),
		pauses && element('div', {}, element('h2', {}, 'Pauses'), element('ul', {}, pauses)),
		(findings.length > 0 || nothing) && element('div', {}, element('h2', {}, titleOf(scene)), element('ul', {}, ...findings, nothing)),
	];
}

// The lines around the graph: what was recorded, how far to trust it, and where the user is.

import {keyEntries} from '../draw/colors.js';
import {shortName} from '../draw/labels.js';
import {listWaiters} from '../model/methods.js';
import {chosenLanes, chosenRequest, isWaiting, parseRange} from '../model/selection.js';
import {CUT_STACK, parseHidden} from '../model/stacks.js';
import {counted, formatCount, formatDuration, formatRange, formatShare, formatTime} from '../model/units.js';
import {button, chip, element, nameElement, swatch} from './dom.js';
import {nameRequest} from './lane_text.js';

/** @import {Box} from '../model/boxes.js' */
/** @import {Scene} from '../model/scene.js' */
/** @import {Viewer} from './viewer.js' */

const TRAIL_LENGTH = 6;

// Of the selected samples, those whose stack reached its root.
/** @param {Scene} scene */
function wholeShare({profile: {nodes, names}, selection: {self, weight}}) {
	const marks = names.map(name => CUT_STACK.test(name));
	const broken = new Uint8Array(self.length);
	let lost = 0;
	for (let node = 1; node < self.length; node++) {
		broken[node] = marks[nodes.name[node]] ? 1 : broken[nodes.parent[node]];
		lost += broken[node] * self[node];
	}
	// Rounds down: 100% must mean all.
	return formatShare(Math.floor(1000 * (1 - lost / weight) + 1e-9), 1000);
}

/** @param {Scene} scene @returns {string[]} */
export function listFacts(scene) {
	const {profile: {properties, title, startMs, durationMs, losses}, selection} = scene;
	const {event, count, weight, baseWeight, baseSelf} = selection;
	const lost = Object.entries(losses).map(([cause, n]) => `${formatCount(n)} ${cause}`);
	const total = baseSelf ? `${scene.amount(baseWeight)} → ${scene.amount(weight)}` : scene.amount(weight);
	return [
		!title.includes(properties.process) && properties.process,
		properties.jvm,
		properties.host && `host ${properties.host}`,
		startMs && formatTime(startMs),
		durationMs && formatDuration(durationMs * 1e6),
		event.level !== 'bytes' && counted(count, event.level ? 'object' : 'sample'),
		(baseSelf || weight !== count) && `${event.name}: ${total}${event.level && properties.averaged ? ' on average' : ''}`,
		weight && !event.level && `${scene.keep('whole', [selection], () => wholeShare(scene))} whole stacks`,
		lost.length && `lost: ${lost.join(', ')}`,
	].filter(Boolean).map(String);
}

/** @param {Viewer} viewer */
function listTimelineChips({scene, store}) {
	const {profile, state} = scene;
	const [lanes, request, span] = [chosenLanes(profile, state), chosenRequest(profile, state), parseRange(state.span)];
	const threads = lanes && scene.activity.shown.filter(lane => lane >= lanes[0] && lane <= lanes[1]);
	return [
		threads && chip(threads.length === 1 ? `thread ${scene.activity.lanes.list[threads[0]].name}` :
			counted(threads.length, 'thread'), () => store.change({lanes: ''})),
		request >= 0 && chip(`request ${nameRequest(profile, request)}`, () => store.change({request: ''})),
		state.timeline && span && chip(`zoom ${formatRange(span)}`, () => store.change({span: ''})),
	];
}

/** Choices that narrow the view, each of which a click undoes. @param {Viewer} viewer */
export function listChips(viewer) {
	const {scene: {state}, store} = viewer;
	const hidden = parseHidden(state.hide);
	const ranges = /** @type {const} */ (['range', 'baseline']).map(key => {
		const range = parseRange(state[key]);
		return range && chip(`${key} ${formatRange(range)}`, () => store.change({[key]: ''}));
	});
	return [...ranges, ...listTimelineChips(viewer), ...hidden.map(({kind, name}, index) => {
		const hide = hidden.filter((_, i) => i !== index).map(({entry}) => entry).join(' ');
		return chip(`hidden ${kind === 'frame' ? 'frame' : 'stack'} ${shortName(name)}`,
			() => store.change({hide}));
	})];
}

/** @param {Viewer} viewer */
function listHottest(viewer) {
	const {scene} = viewer;
	const {compared} = scene.stacks;
	const gain = (/** @type {{self: number, baseSelf: number}} */ method) => method.self - method.baseSelf;
	const waits = isWaiting(scene.selection.event);
	const methods = scene.keep('hottest', [scene.stacks], () =>
		(waits ? listWaiters(scene.stacks) : scene.methods).filter(method => gain(method) >= 0.5).sort((a, b) => gain(b) - gain(a)).slice(0, 4));
	return methods.length ? [
		element('span', {class: 'faint'}, compared ? 'Grew most' : waits ? 'Most time in' : scene.selection.event.level ? 'Largest' : 'Most self'),
		...methods.map(method => button(
			element('span', {}, `${shortName(method.name)} `, element('b', {},
				compared ? scene.change(method.self, method.baseSelf) : scene.share(method.self))),
			() => viewer.showCallers(method), {class: 'hot', title: method.name})),
	] : [];
}

/** The way back from a zoom, or what else says most about the view. @param {Viewer} viewer */
export function listTrail(viewer) {
	const {scene} = viewer;
	if (scene.state.view === 'callers') {
		const method = scene.methods.find(({name}) => name === scene.method);
		const sides = scene.selection.event.level ? 'What holds it is above, what it holds below.' : 'Callers are above it, callees below.';
		return [element('b', {}, nameElement(scene.method)), element('span', {class: 'faint'},
			method ? `${scene.describe(method)}. ${sides}` : 'has no samples here')];
	}
	if (!scene.zoomed.parent)
		return listHottest(viewer);
	const crumb = (/** @type {Box} */ box, text = shortName(box.name)) =>
		button(text, () => viewer.open(box), {class: 'crumb', title: box.name});
	const [root, ...rest] = scene.zoomed.trail();
	const skipped = rest.at(-TRAIL_LENGTH - 1);
	return [crumb(root), skipped && crumb(skipped, '…'),
		...rest.slice(-TRAIL_LENGTH).map(box => crumb(box)),
		element('b', {}, scene.describe(scene.zoomed))];
}

/** @param {Scene} scene */
export function listKey(scene) {
	const entries = scene.keep('key', [scene.stacks], () => keyEntries(scene.stacks));
	return [
		...[...entries, ...scene.search ? [['match', 'match']] : []]
			.map(([tone, name]) => element('span', {}, swatch(tone), name)),
		scene.stacks.compared && element('span', {}, 'Widths add up before and after'),
	];
}

/** @param {Scene} scene */
export function describeEmpty({profile, selection, state}) {
	if (selection.idleWeight && !state.idle)
		return 'Every sample here is an idle wait. Turn on “Idle” to see them.';
	if (chosenRequest(profile, state) >= 0)
		return 'This request has no such samples. One that is shorter than the sampling interval often has none.';
	return location.hash ? 'No samples match these choices.' : 'This profile has no samples.';
}

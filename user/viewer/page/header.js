// Writes the lines around the graph: what was recorded, how far to trust it, and what is zoomed or
// picked.

import {keyEntries} from '../draw/colors.js';
import {shortName} from '../draw/labels.js';
import {parseHidden} from '../model/hidden.js';
import {chosenLanes, chosenRange, chosenRequest, parseRange, PICKED_LABELS} from '../model/selection.js';
import {CUT_STACK} from '../model/stacks.js';
import {counted, formatCount, formatDuration, formatRange, formatShare, formatTime} from '../model/units.js';
import {button, chip, element, nameElement, swatch} from './dom.js';
import {nameRequest} from './lane_text.js';

/** @import {Box} from '../model/boxes.js' */
/** @import {Scene} from '../model/scene.js' */
/** @import {State} from '../model/state.js' */
/** @import {Viewer} from './viewer.js' */

const TRAIL_LENGTH = 6;

// The share of the selected samples whose stack reached its root.
/** @param {Scene} scene */
function wholeShare({profile: {nodes, names}, selection: {self, weight, hiddenWeight}}) {
	const marks = names.map(name => CUT_STACK.test(name));
	const broken = new Uint8Array(self.length);
	let lost = 0;
	for (let node = 1; node < self.length; node++) {
		broken[node] = marks[nodes.name[node]] ? 1 : broken[nodes.parent[node]];
		lost += broken[node] * self[node];
	}
	// Rounds down: 100% must mean all.
	return formatShare(Math.floor(1000 * (1 - lost / (weight - hiddenWeight)) + 1e-9), 1000);
}

/** @param {Scene} scene @returns {string[]} */
export function listFacts(scene) {
	const {profile: {properties, title, filters, startMs, durationMs, leadMs, losses}, selection} = scene;
	const {event, count, weight, hiddenWeight, baseWeight, baseHiddenWeight, baseSelf} = selection;
	const lost = Object.entries(losses).map(([cause, n]) => `${formatCount(n)} ${cause}`);
	const sides = (/** @type {number} */ base, /** @type {number} */ value) =>
		baseSelf ? `${scene.amount(base)} → ${scene.amount(value)}` : scene.amount(value);
	return [
		!title.includes(properties.process) && properties.process,
		properties.jvm,
		properties.host && `host ${properties.host}`,
		startMs && formatTime(startMs + leadMs),
		durationMs && formatDuration((durationMs - leadMs) * 1e6),
		event.level !== 'bytes' && counted(count, event.level ? 'object' : 'sample'),
		(baseSelf || weight !== count) && `${event.name}: ${sides(baseWeight, weight)}${event.level && properties.averaged ? ' on average' : ''}`,
		(hiddenWeight || baseHiddenWeight) && `${sides(baseHiddenWeight, hiddenWeight)} of it in hidden stacks`,
		weight > hiddenWeight && !event.level && `${scene.keep('whole', [selection], () => wholeShare(scene))} whole stacks`,
		lost.length && `lost: ${lost.join(', ')}`,
		filters,
	].filter(Boolean).map(String);
}

/** The choices that a chip undoes, each with the change that does so. @param {Scene} scene @returns {[string, Partial<State>][]} */
function listUndoable(scene) {
	const {profile, state} = scene;
	const [lanes, request] = [chosenLanes(profile, state), chosenRequest(profile, state)];
	const picked = lanes && scene.activity.shown.filter(lane => lane >= lanes[0] && lane <= lanes[1]);
	const hidden = parseHidden(state.hide);
	/** @type {[string, Partial<State>][]} */
	const choices = [];
	for (const key of /** @type {const} */ (['range', 'baseline'])) {
		const range = chosenRange(profile, state, key);
		if (range)
			choices.push([`${key} ${formatRange(range)}`, {[key]: ''}]);
	}
	if (picked) {
		const {noun, lanes: {list}} = scene.activity;
		choices.push([picked.length === 1 ? `${noun} ${list[picked[0]].name}` : counted(picked.length, noun), {lanes: ''}]);
	}
	if (request >= 0)
		choices.push([`request ${nameRequest(profile, request)}`, {request: ''}]);
	hidden.forEach(({kind, name}, index) => choices.push([`hidden ${kind === 'frame' ? 'frame' : 'stack'} ${shortName(name)}`,
		{hide: hidden.filter((_, i) => i !== index).map(({entry}) => entry).join(' ')}]));
	return choices;
}

/** Choices that narrow the view, each of which a click undoes. @param {Viewer} viewer */
export function listChips({scene, store}) {
	const span = scene.state.timeline && parseRange(scene.state.span);
	return [
		...listUndoable(scene).map(([text, change]) => chip(text, () => store.change(change))),
		span && chip(`zoom ${formatRange(span)}`, () => store.change({span: ''})),
		scene.folds?.open.size ? chip(counted(scene.folds.open.size, 'unfolded frame'), () => store.change({open: ''})) : null,
	];
}

/** All that a picture of the graph depends on and does not show by itself. @param {Scene} scene */
export function listChoices(scene) {
	const {state, selection, zoomed} = scene;
	return [
		...PICKED_LABELS.map(key => state[key] && `${key} ${state[key]}`),
		...listUndoable(scene).map(([text]) => text),
		selection.idleWeight && (state.idle ? 'with idle waits' : 'without idle waits'),
		scene.isJavaOnly && 'Java only',
		scene.isReversed && 'reversed',
		state.view === 'callers' && `callers and callees of ${scene.method}`,
		zoomed.parent && `zoomed to ${shortName(zoomed.name)}`,
		scene.search && `search ${state.search}: ${scene.searchSummary()}`,
		selection.baseSelf && (state.absolute ? 'values are compared' : 'shares are compared'),
	].filter(Boolean).map(String);
}

/** The way back from a zoom, or the subject of the callers view. @param {Viewer} viewer */
export function listTrail(viewer) {
	const {scene} = viewer;
	if (scene.state.view === 'callers') {
		const method = scene.methods.find(({name}) => name === scene.method);
		const sides = scene.selection.event.level ? 'What holds it is above, what it holds below.' : 'Callers are above it, callees below.';
		return [element('b', {}, nameElement(scene.method)), element('span', {class: 'faint'},
			method ? `${scene.describe(method)}. ${sides}` : 'has no samples here')];
	}
	if (!scene.zoomed.parent)
		return [];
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
		...[...entries, ...scene.folds && !scene.stacks.compared ? [['folded', 'folded frames']] : [],
			...scene.search ? [['match', 'match']] : []]
			.map(([tone, name]) => element('span', {}, swatch(tone), name)),
		scene.stacks.compared && element('span', {}, 'Widths add up before and after'),
	];
}

/** @param {Scene} scene */
export function describeEmpty({profile, selection, state, emptySide}) {
	if (emptySide)
		return `There is nothing to compare: the ${emptySide === 'after' ? 'later' : 'earlier'} side has no samples with these choices.`;
	if (selection.hiddenWeight)
		return 'Every stack here is hidden. Click a “hidden stack” button above to show that stack again.';
	if (selection.idleWeight && !state.idle)
		return 'Every sample here is an idle wait. Turn on “Idle” to see them.';
	if (chosenRequest(profile, state) >= 0)
		return 'This request has no such samples. A request that is shorter than the sampling interval often has none.';
	return location.hash ? 'No samples match these choices.' : 'This profile has no samples.';
}

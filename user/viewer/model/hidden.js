// Keeps the frames and stacks that the user has hidden, as entries of the state. A stack's entry
// says how the graph looked when the stack was picked, so that it hides the same samples in every
// view.

import {pathKey, pathKeys} from './boxes.js';
import {shapeOf} from './shape.js';
import {Stacks} from './stacks.js';

/** @import {Box} from './boxes.js' */
/** @import {Profile} from './profile.js' */
/** @import {Scene} from './scene.js' */

/** @param {string} entries separated by spaces */
export function parseHidden(entries) {
	return entries.split(' ').filter(Boolean).map(entry => {
		const [kind, path = '', name = '', java = '', without = ''] = entry.split(':');
		return {entry, kind, path, name: new URLSearchParams(`name=${name}`).get('name') ?? '', java, without};
	});
}

/** @param {string} entries */
export function hiddenNames(entries) {
	return parseHidden(entries).filter(({kind}) => kind === 'frame').map(({name}) => name);
}

/** @param {string} name */
export function hiddenFrame(name) {
	return `frame::${encodeURIComponent(name)}`;
}

/** @param {Box} box @param {Scene} scene in which it is shown */
export function hiddenStack(box, {isJavaOnly, state: {hide}}) {
	const kind = box.direction === 'leaves' ? 'reversed' : 'stack';
	return [kind, box.path(), encodeURIComponent(box.name), isJavaOnly ? 'j' : '', hiddenNames(hide).map(pathKey).join('')].join(':');
}

/** By node, whether the samples that end there are hidden; or null if none are. @param {Profile} profile @param {string} entries */
export function hiddenNodes(profile, entries) {
	const listed = parseHidden(entries).filter(({kind}) => kind !== 'frame');
	if (!listed.length)
		return null;
	const count = profile.nodes.parent.length;
	const leaves = new Float64Array(count);
	for (const node of profile.samples.node)
		leaves[node] = 1;
	const hidden = new Uint8Array(count);
	for (const {kind, path, java, without} of listed) {
		const keys = new Set(pathKeys(without));
		const shape = shapeOf(profile, Boolean(java), keys.size ? name => keys.has(pathKey(name)) : null);
		const box = new Stacks(profile, shape, leaves, null).root(kind === 'reversed').follow(path);
		if (!box.parent || box.path() !== path)
			continue;
		const gone = new Uint8Array(count);
		for (const node of box.sources)
			gone[node] = 1;
		for (let node = 1; kind !== 'reversed' && node < count; node++)
			gone[node] |= gone[shape.parent[node]];
		for (let node = 1; node < count; node++)
			hidden[node] |= gone[shape.target?.[node] ?? node];
	}
	return hidden;
}

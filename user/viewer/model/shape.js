// Removes some frames from the prefix tree. Nodes keep their numbers, whichever frames are left
// out.

/** @import {Profile} from './profile.js' */

export const JAVA_KINDS = ['java', 'c2', 'c1', 'interpreted', 'inlined'];

/**
 * `target` gives each node itself, or the caller that gets its weight. It is null if all stay.
 * @typedef {{parent: Int32Array, name: Int32Array, kind: Uint8Array, target: Int32Array | null}} Shape
 */

/**
 * @param {Profile} profile
 * @param {boolean} javaOnly as --java-only does it in user/profile/view/view_apply.c
 * @param {((name: string) => boolean) | null} isHidden
 * @returns {Shape}
 */
export function shapeOf({nodes, frames, kinds, names}, javaOnly, isHidden) {
	if (!javaOnly && !isHidden)
		return {...nodes, target: null};
	const hidden = names.map(name => isHidden?.(name));
	const staying = kinds.map(kind => !javaOnly || JAVA_KINDS.includes(kind) || kind === 'marker' || kind === 'class');
	const marker = kinds.indexOf('marker');
	const [parent, name, kind] = [nodes.parent.slice(), nodes.name.slice(), nodes.kind.slice()];
	const target = new Int32Array(parent.length);
	for (let node = 1; node < parent.length; node++) {
		const category = javaOnly && frames.category[nodes.frame[node]];
		if (category)
			[name[node], kind[node]] = [category, marker];
		parent[node] = target[parent[node]];
		target[node] = staying[kind[node]] && !hidden[name[node]] ? node : parent[node];
	}
	return {parent, name, kind, target};
}

/** @param {Shape} shape @param {Float64Array} weights by node of the whole tree */
export function moveWeights({target}, weights) {
	if (!target)
		return weights;
	const moved = new Float64Array(weights.length);
	for (let node = 0; node < weights.length; node++)
		moved[target[node]] += weights[node];
	return moved;
}

// Weights by frame name. A recursive method's total counts each sample once.

/** @import {Stacks} from './stacks.js' */

/**
 * @typedef {object} Method
 * @property {string} name
 * @property {string} kind of its heaviest call
 * @property {number} self
 * @property {number} value with its callees
 * @property {number} baseSelf
 * @property {number} base
 * @property {number} heaviest
 */

/** By self weight, the highest first. @param {Stacks} stacks @returns {Method[]} */
export function listMethods(stacks) {
	const {names, kinds, nodes} = stacks.profile;
	/** @type {(Method | null)[]} */
	const methods = names.map(() => null);
	stacks.walk((node, outermost) => {
		const id = stacks.name[node];
		const method = methods[id] ??=
			{name: names[id], kind: '', self: 0, value: 0, baseSelf: 0, base: 0, heaviest: 0};
		method.self += stacks.self[node];
		method.baseSelf += stacks.baseSelf[node];
		if (outermost) {
			method.value += stacks.total[node];
			method.base += stacks.baseTotal[node];
		}
		const size = stacks.total[node] + stacks.baseTotal[node];
		if (size > method.heaviest) {
			method.heaviest = size;
			method.kind = kinds[nodes.kind[node]];
		}
	});
	return methods.filter(method => method !== null).sort((a, b) => b.self - a.self);
}

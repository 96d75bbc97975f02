// Weights by frame name. A recursive method's total counts each sample once.

import {JAVA_KINDS} from './stacks.js';

/** @import {Profile} from './profile.js' */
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

// The JDK and the runtimes of other JVM languages, as in user/profile/analysis/origin.c.
const JDK_PACKAGE = new RegExp('^(groovyjarjar|java_|(java|javax|jakarta|jdk|sun|com.sun|groovy|' +
	'org.(codehaus|apache).groovy|clojure|kotlinx?|_COROUTINE|scala|dotty.runtime|org.jruby|org.python)[./])');

/** How much a frame of this kind says about a wait. @param {string} kind */
function rankKind(kind) {
	return JAVA_KINDS.includes(kind) ? 2 : ['kernel', 'class'].includes(kind) ? 0 : 1;
}

/** The name of the frame that listWaiters gives one stack's time to. @param {Profile} profile @param {number} leaf */
export function findWaiter({names, kinds, nodes}, leaf) {
	let [waiter, best] = ['', -1];
	for (let node = leaf; node; node = nodes.parent[node]) {
		const name = names[nodes.name[node]];
		const kindRank = rankKind(kinds[nodes.kind[node]]);
		const rank = kindRank === 2 && !JDK_PACKAGE.test(name) ? 3 : kindRank;
		if (rank > best)
			[waiter, best] = [name, rank];
	}
	return waiter;
}

/**
 * Every wait ends in the scheduler, which says nothing. This gives each stack's time to its deepest
 * frame of the most telling kind: the application's, else the JDK's, else any outside the kernel.
 * @param {Stacks} stacks
 */
export function listWaiters({profile: {names, kinds, nodes}, parent, name, self, baseSelf}) {
	const kindRanks = kinds.map(rankKind);
	const own = names.map(text => !JDK_PACKAGE.test(text));
	const rank = (/** @type {number} */ node) =>
		kindRanks[nodes.kind[node]] === 2 && own[name[node]] ? 3 : kindRanks[nodes.kind[node]];
	const waiters = names.map(text => ({name: text, self: 0, baseSelf: 0}));
	const waiter = new Int32Array(parent.length);
	for (let node = 1; node < parent.length; node++) {
		const above = waiter[parent[node]];
		waiter[node] = !above || rank(node) >= rank(above) ? node : above;
		waiters[name[waiter[node]]].self += self[node];
		waiters[name[waiter[node]]].baseSelf += baseSelf[node];
	}
	return waiters;
}

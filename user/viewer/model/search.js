// Finds frames by name. The matched share is exact, even for boxes that are too thin to draw.

/** @import {Box} from './boxes.js' */
/** @import {Stacks} from './stacks.js' */

const MAX_HITS = 1000;

// As in folded stacks and with --ann.
/** @type {Record<string, string>} */
const SUFFIXES = {kernel: '_[k]', interpreted: '_[0]', c1: '_[1]', c2: '_[j]', java: '_[j]', inlined: '_[i]'};

/**
 * Plain text ignores case, finds `java.util` in `java/util`, and lets anything stand between its
 * words. Throws on a bad expression.
 * @param {string} query @param {boolean} regex
 */
function compile(query, regex) {
	if (regex) {
		const pattern = new RegExp(query.replace(/_\[([k01ji])\]/g, '_\\[$1\\]'));
		return (/** @type {string} */ name) => pattern.test(name);
	}
	const plain = (/** @type {string} */ text) => text.toLowerCase().replaceAll('/', '.');
	const words = plain(query).split(/\s+/);
	return (/** @type {string} */ name) => {
		const text = plain(name);
		let end = 0;
		return words.every(word => (end = text.indexOf(word, end) + word.length) >= word.length);
	};
}

export class Search {
	/** @param {Stacks} stacks @param {string} query @param {boolean} regex */
	constructor(stacks, query, regex) {
		const {profile: {names, kinds}, parent, name, kind, self, baseSelf} = stacks;
		this.stacks = stacks;
		this.valid = true;
		/** @type {(name: string) => boolean} */
		let test = () => false;
		try {
			test = compile(query.trim(), regex);
		} catch {
			this.valid = false;
		}
		const suffixes = kinds.map(text => /_\\?\[/.test(query) && SUFFIXES[text] || '');
		const known = new Int8Array(names.length * kinds.length);

		/** Of the frames that match. @type {Set<string>} */
		this.names = new Set();
		// By node: whether it matches, whether it or a caller does, and whether it or a callee does.
		this.matched = new Uint8Array(parent.length);
		this.above = new Uint8Array(parent.length);
		this.weight = this.baseWeight = 0;
		for (let node = 1; node < parent.length; node++) {
			if (!stacks.total[node] && !stacks.baseTotal[node])
				continue;
			const [text, key] = [names[name[node]], name[node] * kinds.length + kind[node]];
			if (!known[key]) {
				known[key] = test(text) || (suffixes[kind[node]] && test(text + suffixes[kind[node]])) ? 1 : -1;
				if (known[key] > 0)
					this.names.add(text);
			}
			this.matched[node] = Number(known[key] > 0);
			this.above[node] = this.matched[node] | this.above[parent[node]];
			this.weight += this.above[node] * self[node];
			this.baseWeight += this.above[node] * baseSelf[node];
		}
		this.below = this.matched.slice();
		for (let node = parent.length - 1; node > 0; node--)
			this.below[parent[node]] |= this.below[node];
	}

	/** @param {Box} box */
	matches(box) {
		return !box.isAll && this.names.has(box.name) && box.nodes.some(node => this.matched[node]);
	}

	/** Whether the box or one beyond it matches. @param {Box} box */
	leadsToMatch(box) {
		if (box.direction === 'callees')
			return box.nodes.some(node => this.below[node]);
		const {heading} = this.stacks;
		return box.nodes.some((node, i) => this.above[heading[node] === node ? box.sources[i] : node]);
	}

	/** The outermost matching boxes, widest first. @param {Box} root */
	hits(root) {
		const hits = [];
		const pending = [root];
		for (let box; hits.length < MAX_HITS && (box = pending.pop());) {
			if (this.matches(box)) {
				hits.push(box);
				continue;
			}
			const leads = box.children.filter(child => this.leadsToMatch(child));
			for (const child of leads.sort((a, b) => a.size - b.size))
				pending.push(child);
		}
		return hits.sort((a, b) => b.size - a.size);
	}
}

// Finds the runs of JDK, framework and system frames that are drawn as one box, so that the
// application's own frames are in sight. Folding changes no weight and no path.

import {pathKey, pathKeys} from './boxes.js';
import {ORIGIN} from './charge.js';

/** @import {Box} from './boxes.js' */
/** @import {Profile} from './profile.js' */
/** @import {Search} from './search.js' */

const LEAST_FRAMES = 3;
const MOST_FRAMES = 500;
// A run ends where less than this share of its first frame continues in one callee.
const LEAST_PART = 0.75;
// A run also ends where a second callee has this share of its first frame.
const BRANCH_PART = 0.1;

/** Whether there are frames of the JDK or of a framework. @param {Profile} profile */
export function hasFrameworks({frames}) {
	return frames.origin.some(origin => origin >= ORIGIN.jdk && origin < ORIGIN.application);
}

/** @param {Box} box */
export function originOf({stacks: {profile: {frames, nodes}, name}, nodes: [node]}) {
	// Under "Java only", a category has taken the place of a frame.
	return name[node] === nodes.name[node] ? frames.origin[nodes.frame[node]] : 0;
}

/** The state's `open` after these boxes are unfolded. @param {string} open @param {Box[]} run */
export function withOpened(open, run) {
	return [...new Set([...pathKeys(open), ...run.map(({name}) => pathKey(name))])].join('');
}

export class Folds {
	/** @param {string} open the path keys of the frames that were unfolded @param {Search | null} search whose matches stay in sight */
	constructor(open, search) {
		this.open = new Set(pathKeys(open));
		this.search = search;
	}

	/** @param {Box} box */
	canFold(box) {
		const origin = box.parent ? originOf(box) : 0;
		return origin > 0 && origin < ORIGIN.application && !this.search?.matches(box) &&
			!(this.open.size && this.open.has(pathKey(box.name)));
	}

	/** The run that starts with this box, or null. @param {Box} first */
	runFrom(first) {
		const run = [];
		for (let box = /** @type {Box | undefined} */ (first); box && run.length < MOST_FRAMES && this.canFold(box);) {
			run.push(box);
			/** @type {Box[]} */
			const large = box.children.filter(child => child.size >= BRANCH_PART * first.size);
			box = large.length === 1 && large[0].size >= LEAST_PART * first.size ? large[0] : undefined;
		}
		return run.length >= LEAST_FRAMES ? run : null;
	}

	/** Cuts a chain of callers into runs and single boxes. @param {Box[]} chain */
	split(chain) {
		/** @type {Box[][]} */
		const parts = [];
		chain.forEach((box, i) => {
			if (i && this.canFold(box) && this.canFold(chain[i - 1]))
				parts[parts.length - 1].push(box);
			else
				parts.push([box]);
		});
		return parts.flatMap(part => part.length >= LEAST_FRAMES ? [part] : part.map(box => [box]));
	}
}

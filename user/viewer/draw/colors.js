// Decides which colour a box has. The colours themselves are in palette.css, each under its tone's
// name.

import {hashText} from '../model/boxes.js';

/** @import {Box} from '../model/boxes.js' */
/** @import {Stacks} from '../model/stacks.js' */

/** @type {Record<string, string>} */
export const KIND_NAMES = {
	java: 'Java', c2: 'Java, C2', c1: 'Java, C1', interpreted: 'interpreted', inlined: 'inlined',
	stub: 'JVM stub', python: 'Python', cpp: 'C++', native: 'native', kernel: 'kernel',
	class: 'class',
};

/** @type {Record<string, string>} */
const CHANGE_NAMES = {
	gone: 'gone', fell: 'much less', less: 'less', same: 'same', more: 'more', rose: 'much more',
	new: 'new',
};

/** @param {{value: number, base: number}} weights */
export function changeTone({value, base}) {
	if (!value || !base)
		return value ? 'new' : base ? 'gone' : 'same';
	if (value >= base)
		return value >= 1.5 * base ? 'rose' : value >= 1.1 * base ? 'more' : 'same';
	return base >= 1.5 * value ? 'fell' : base >= 1.1 * value ? 'less' : 'same';
}

/** @param {Box} box */
export function toneOf(box) {
	return box.stacks.compared ? changeTone(box) : box.kind;
}

/** An opacity that varies by package, so that layers of code stand apart. @param {Box} box */
export function shadeOf({name, stacks}) {
	if (stacks.compared)
		return 1;
	const slash = name.lastIndexOf('/');
	return 1 - (hashText(slash > 0 ? name.slice(0, slash) : name) >>> 8) % 4 * 0.045;
}

// The colours of the theme that was in force when it was made.
export class Palette {
	constructor() {
		this.style = getComputedStyle(document.documentElement);
		/** @type {Record<string, string>} */
		this.colors = {};
	}

	/** @param {string} tone */
	color(tone) {
		return this.colors[tone] ??= this.style.getPropertyValue(`--${tone}`).trim();
	}
}

/** Tones and their names, for the kinds that occur. @param {Stacks} stacks */
export function keyEntries({compared, profile, kind: kindOf, total}) {
	if (compared)
		return Object.entries(CHANGE_NAMES);
	const seen = new Uint8Array(profile.kinds.length);
	for (let node = 1; node < total.length; node++) {
		if (total[node])
			seen[kindOf[node]] = 1;
	}
	return Object.entries(KIND_NAMES).filter(([kind]) => seen[profile.kinds.indexOf(kind)]);
}

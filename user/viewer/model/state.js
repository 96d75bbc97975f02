// Keeps everything that the user has chosen in the URL's fragment, so that links and Back work.

/**
 * A key that is absent has its default.
 * @typedef {object} State
 * @property {string} view flame, icicle, reversed, tree, methods, callers or requests
 * @property {string} event
 * @property {string} process
 * @property {string} pool
 * @property {string} thread
 * @property {string} state
 * @property {string} endpoint
 * @property {string} idle set to show idle waits
 * @property {string} java set to fold other frames into their Java callers
 * @property {string} unfold set to draw every frame of the JDK and of frameworks
 * @property {string} open the folded frames that were opened (see folds.js)
 * @property {string} leaf set to charge samples to their leaves instead of the application's frames
 * @property {string} upward set to have the tree run from the leaves to their callers
 * @property {string} absolute set to compare values instead of shares
 * @property {string} range FROM-TO in milliseconds from the start
 * @property {string} baseline a second range to compare with
 * @property {string} heat set to show the heat map
 * @property {string} timeline set to show the thread timeline
 * @property {string} span FROM-TO, the times that the timeline is zoomed to
 * @property {string} lanes FIRST-LAST, the threads that are picked (see lanes.js)
 * @property {string} request the row of the request that is picked, from 1
 * @property {string} hide frames and stacks (see hidden.js)
 * @property {string} zoom a path of boxes (see boxes.js)
 * @property {string} search
 * @property {string} regex set if `search` is a regular expression; "find" if the viewer wrote it
 * @property {string} method the subject of the callers view
 * @property {string} sort a column of the methods view
 */

/** @type {State} */
export const BLANK = {
	view: 'flame', event: '', process: '', pool: '', thread: '', state: '', idle: '', absolute: '',
	range: '', baseline: '', heat: '', hide: '', zoom: '', search: '', regex: '', method: '',
	sort: '', java: '', endpoint: '', timeline: '', span: '', lanes: '', request: '',
	unfold: '', open: '', leaf: '', upward: '',
};

const KEYS = /** @type {(keyof State)[]} */ (Object.keys(BLANK));

export class StateStore {
	/** @param {Partial<State>} defaults @param {() => void} onChange */
	constructor(defaults, onChange) {
		this.defaults = {...BLANK, ...defaults};
		this.onChange = onChange;
		this.current = this.fromUrl();
		addEventListener('popstate', () => {
			this.current = this.fromUrl();
			onChange();
		});
	}

	fromUrl() {
		const parameters = new URLSearchParams(location.hash.slice(1));
		const state = {...this.defaults};
		for (const key of KEYS)
			state[key] = parameters.get(key) ?? state[key];
		return state;
	}

	/** @param {Partial<State>} changes @param {boolean} [replace] makes no new step for Back */
	change(changes, replace = false) {
		const state = {...this.current, ...changes};
		if (KEYS.every(key => state[key] === this.current[key]))
			return;
		this.current = state;
		const chosen = KEYS.filter(key => state[key] !== this.defaults[key]);
		const url = new URL(location.href);
		url.hash = String(new URLSearchParams(chosen.map(key => [key, state[key]])));
		try {
			history[replace ? 'replaceState' : 'pushState'](null, '', url);
		} catch {
			// A sandboxed frame may not change its URL; the view works without.
		}
		this.onChange();
	}
}

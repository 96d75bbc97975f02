// Brings an SVG flame graph to life. The file holds a still picture for wherever scripts do not
// run, and the whole profile, from which this redraws it at any width and zoom.

import {Palette} from '../draw/colors.js';
import {Labeller} from '../draw/labels.js';
import {CONTEXT_ROWS, layOut, ROW_HEIGHT} from '../draw/layout.js';
import {cellElement, svgElement} from '../draw/picture.js';
import {embeddedProfile} from '../model/profile.js';
import {Scene} from '../model/scene.js';
import {StateStore} from '../model/state.js';

/** @import {Profile} from '../model/profile.js' */

// As in user/format/svg.c.
const MARGIN = 12;
const TOP = 80;
const BOTTOM = 26;

/** @param {string} id */
function part(id) {
	return /** @type {Element} */ (document.getElementById(id));
}

class LivePicture {
	/** @param {Profile} profile */
	constructor(profile) {
		this.svg = document.documentElement;
		this.store = new StateStore({...this.svg.dataset}, () => this.draw());
		this.scene = new Scene(profile, this.store.current);
		this.labeller = new Labeller();
		this.height = 0;
		this.palette = new Palette();
		this.svg.removeAttribute('viewBox');
		this.svg.setAttribute('width', '100%');
		addEventListener('resize', () => this.draw());
		addEventListener('scroll', () => this.pinText());
		addEventListener('keydown', event => this.onKey(event));
	}

	ask() {
		const {state} = this.scene;
		const search = prompt('Search for text or a /regular expression/', state.regex ? `/${state.search}/` : state.search);
		if (search === null)
			return;
		const expression = /^\/(.+)\/$/.exec(search)?.[1];
		this.store.change({search: expression ?? search, regex: expression ? '1' : ''});
	}

	/** @param {1 | -1} step */
	showHit(step) {
		this.store.change({zoom: (this.scene.nextHit(step) ?? this.scene.zoomed).path()});
	}

	reset() {
		this.store.change({zoom: '', search: '', regex: ''});
	}

	/** @param {KeyboardEvent} event */
	onKey(event) {
		/** @type {Record<string, () => void>} */
		const keys = {
			'/': () => this.ask(), 'Ctrl+f': () => this.ask(),
			n: () => this.showHit(1), N: () => this.showHit(-1),
			0: () => this.reset(), Escape: () => this.reset(),
		};
		const action = keys[(event.ctrlKey || event.metaKey ? 'Ctrl+' : '') + event.key];
		if (action) {
			event.preventDefault();
			action();
		}
	}

	/** @param {number} right */
	drawControls(right) {
		const {scene} = this;
		const button = (/** @type {string} */ text, /** @type {() => void} */ action) => {
			const element = svgElement('tspan', {role: 'button'}, text);
			element.addEventListener('click', action);
			return ['\u2003', element];
		};
		const controls = part('controls');
		controls.setAttribute('x', String(right));
		controls.replaceChildren(scene.searchSummary());
		if (scene.hits.length) {
			controls.append(...button('Previous', () => this.showHit(-1)),
				...button('Next', () => this.showHit(1)));
		}
		if (scene.search || scene.zoomed.parent)
			controls.append(...button('Reset', () => this.reset()));
		controls.append(...button('Search', () => this.ask()));
	}

	draw() {
		const {scene} = this;
		const zoomedAnew = !this.height || scene.state.zoom !== this.store.current.zoom;
		const searchedAnew = !this.height || scene.state.search !== this.store.current.search;
		scene.state = this.store.current;
		const width = this.svg.getBoundingClientRect().width;
		const rows = scene.root.size ? layOut(scene.zoomed, width - 2 * MARGIN) : [];
		if (!rows.length)
			return;
		const frames = document.createDocumentFragment();
		rows.forEach((row, depth) => {
			const y = ROW_HEIGHT * (scene.state.view === 'flame' ? rows.length - 1 - depth : depth);
			for (const cell of row) {
				const element = cellElement(cell, y, scene, this.labeller, this.palette);
				element.addEventListener('click', () => this.store.change({zoom: cell.box.path()}));
				element.addEventListener('mouseenter', () => {
					part('status').textContent = element.firstChild?.textContent ?? '';
				});
				frames.append(element);
			}
		});
		part('frames').replaceChildren(frames);
		this.height = TOP + rows.length * ROW_HEIGHT + BOTTOM;
		this.svg.setAttribute('height', String(this.height));
		this.drawControls(width - MARGIN);
		if (zoomedAnew) {
			const passed = Math.max(0, scene.zoomed.depth - CONTEXT_ROWS) * ROW_HEIGHT;
			scrollTo(0, scene.state.view === 'flame' ? this.height - innerHeight - passed : passed);
		}
		if (searchedAnew)
			this.revealMatch();
		this.pinText();
	}

	revealMatch() {
		const matches = [...document.querySelectorAll(`#frames rect[fill="${this.palette.color('match')}"]`)]
			.map(rect => rect.getBoundingClientRect()).sort((a, b) => b.width - a.width);
		if (matches.length && !matches.some(({top, bottom}) => top >= TOP && bottom <= innerHeight - BOTTOM))
			scrollBy(0, matches[0].top - innerHeight / 2);
	}

	// The heading and the status line stay on the screen while a tall graph scrolls.
	pinText() {
		const bottom = Math.min(this.height, scrollY + innerHeight);
		part('heading').setAttribute('transform', `translate(0 ${scrollY})`);
		part('footing').setAttribute('transform', `translate(0 ${bottom - BOTTOM})`);
	}
}

embeddedProfile().then(profile => new LivePicture(profile).draw());

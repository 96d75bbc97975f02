// Saves the graph as it is shown, in a plain SVG file without scripts.

import {keyEntries, Palette} from '../draw/colors.js';
import {LABEL_FONT, Labeller} from '../draw/labels.js';
import {ROW_HEIGHT} from '../draw/layout.js';
import {cellElement, printable, svgElement} from '../draw/picture.js';
import {download} from './dom.js';
import {arrange} from './flame.js';
import {listChoices, listFacts} from './header.js';

/** @import {Scene} from '../model/scene.js' */

const WIDTH = 1200;
const MARGIN = 12;
const LINE_HEIGHT = 17;

/** Fills lines with the phrases. @param {string[]} phrases @param {Labeller} labeller */
function wrap(phrases, labeller) {
	/** @type {string[]} */
	const lines = [];
	for (const phrase of phrases) {
		if (lines.length && labeller.measure(`${lines.at(-1)} · ${phrase}`) <= WIDTH - 2 * MARGIN)
			lines.push(`${lines.pop()} · ${phrase}`);
		else
			lines.push(phrase);
	}
	return lines;
}

/** @param {Scene} scene */
export function saveAsSvg(scene) {
	const [labeller, palette] = [new Labeller(), new Palette()];
	const {rows} = arrange(scene, WIDTH - 2 * MARGIN);
	const lines = [listFacts(scene), listChoices(scene)].flatMap(phrases => wrap(phrases, labeller));
	const keyY = 41 + lines.length * LINE_HEIGHT;
	const top = keyY + 22;
	const height = top + rows.length * ROW_HEIGHT + MARGIN;
	const picture = svgElement('g', {transform: `translate(${MARGIN})`, fill: palette.color('faint')},
		svgElement('text', {y: 26, fill: palette.color('text'), style: 'font-size:17px;font-weight:600'},
			printable(scene.profile.title)),
		...lines.map((text, i) => svgElement('text', {y: 46 + i * LINE_HEIGHT}, printable(text))));
	let x = 0;
	for (const [tone, name] of keyEntries(scene.stacks)) {
		picture.append(svgElement('rect', {x, y: keyY, width: 10, height: 10, rx: 2, fill: palette.color(tone)}),
			svgElement('text', {x: x + 14, y: keyY + 9}, name));
		x += labeller.measure(name) + 30;
	}
	const frames = svgElement('g', {fill: palette.color('label')});
	rows.forEach((row, index) => frames.append(
		...row.map(cell => cellElement(cell, top + index * ROW_HEIGHT, scene, labeller, palette))));
	picture.append(frames);
	const svg = svgElement('svg', {width: WIDTH, height, viewBox: `0 0 ${WIDTH} ${height}`,
		style: `font:${LABEL_FONT}`},
	svgElement('rect', {width: WIDTH, height, fill: palette.color('page')}), picture);
	download(new Blob([new XMLSerializer().serializeToString(svg)], {type: 'image/svg+xml'}),
		'flamegraph.svg');
}

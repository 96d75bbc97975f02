// Downloads. Each asks the server for just the samples that are on the screen.

import {parseHidden} from '../model/hidden.js';
import {download, picker} from '../page/dom.js';
import {Api} from './api.js';

/** @import {Scene} from '../model/scene.js' */
/** @import {App} from './app.js' */
/** @import {Query} from './query.js' */

// By format, the file's extension. The first three hide idle waits by themselves, and can compare.
/** @type {Record<string, string>} */
const EXTENSIONS = {html: 'html', svg: 'svg', text: 'txt', pprof: 'pb.gz', jfr: 'jfr', collapsed: 'folded',
	speedscope: 'speedscope.json'};
const FOR_READING = Object.keys(EXTENSIONS).slice(0, 3);

/** The API's route and parameters. @param {Query} query @param {Scene | null} scene of the viewer, if it is shown @param {string} format */
export function downloadRequest(query, scene, format) {
	const {after, before} = query.sides(scene);
	const showsIdle = Boolean(scene?.state.idle);
	const hasIdle = scene ? scene.selection.idleWeight > 0 : query.isTimed;
	const baseline = (before ?? []).filter(([key]) => ['from', 'to', 'where'].includes(key));
	// Without a condition of its own, the earlier side would get those of the later one.
	if (before && !baseline.some(([key]) => key === 'where') && after.some(([key]) => key === 'where'))
		baseline.push(['where', 'service=~^']);
	// One profile lists its conditions by itself, but the two sides of a comparison differ in theirs.
	const title = [query.title, ...before ? query.termsOf(scene) : []].join(', ');
	return {route: before ? 'diff' : 'profile', parameters: [
		...after, ...baseline.map(([key, value]) => [`base_${key}`, value]),
		['where', hasIdle && !showsIdle && !FOR_READING.includes(format) ? 'idle!=true' : ''],
		['idle', showsIdle ? '1' : ''], ['java-only', scene?.isJavaOnly ? '1' : ''], ['by', query.rootLabel],
		['absolute', before && scene?.state.absolute ? '1' : ''], ['format', format], ['title', title],
	]};
}

/** @param {App} app @param {string} format */
async function fetchFile(app, format) {
	const query = await app.catchUp();
	const {route, parameters} = downloadRequest(query, app.scene, format);
	download(await new Api().blob(route, parameters), `${route}.${EXTENSIONS[format]}`);
	if (parseHidden(app.scene?.state.hide ?? '').length)
		app.say('The file also holds the frames and stacks that are hidden here. “Save SVG” leaves them out.');
}

/** @param {App} app @param {Query} query */
export function downloadPicker(app, query) {
	const formats = query.compares || app.scene?.stacks.compared ? FOR_READING : Object.keys(EXTENSIONS);
	/** @type {HTMLSelectElement} */
	const select = picker('Download', [['', 'Download'], ...formats.map(format => [format, format])], '', format => {
		select.value = '';
		app.say('');
		fetchFile(app, format).catch(error => app.say(`The download failed: ${error.message}${error.hint ? `; ${error.hint}` : ''}`));
	});
	return select;
}

// Tries random sequences of filters, ranges, hidden frames and comparisons. After each step, no
// share may exceed 100%, and the screen, each download and `smolder query` must show the same
// total. SEED=N picks another sequence.

import assert from 'node:assert/strict';
import {readFileSync, writeFileSync} from 'node:fs';
import {hiddenFrame, hiddenStack} from '../../user/viewer/model/hidden.js';
import {hasLanes, lanesOf} from '../../user/viewer/model/lanes.js';
import {compareProfiles, decodeProfile} from '../../user/viewer/model/profile.js';
import {Scene} from '../../user/viewer/model/scene.js';
import {BLANK} from '../../user/viewer/model/state.js';
import {formatDuration} from '../../user/viewer/model/units.js';
import {downloadRequest} from '../../user/viewer/web/downloads.js';
import {Query} from '../../user/viewer/web/query.js';
import {browserSuite, downloaded, drag, expectText, point, type, withKey} from './browser.js';
import {embedded, randomNumbers, scratchPath, sumFolded} from './profiles.js';
import {server, settled} from './service.js';

const SEED = Number(process.env.SEED ?? 20240607);
const TIMES = process.env.ACCEPT ? 5 : 1;
const START = 1700000000;
const WINDOWS = 6;
const FRAMES = ['app/A.a', 'app/A.b', 'app/B.c', 'java/util/Map.get', 'java/util/List.add', 'read|native', 'vfs_read|kernel'];
const LABELS = {service: ['cart', 'shop'], host: ['a', 'b'], version: ['1', '2'], pool: ['exec-N', 'timer', 'main'], state: ['running', 'net', 'park']};

function chooser(seed) {
	const random = randomNumbers(seed);
	return {random, pick: list => list[random(list.length)]};
}

// Returns the samples, for the test's own sums.
function fill(to) {
	const {random, pick} = chooser(SEED);
	return Array.from({length: 2 * WINDOWS}, (_, i) => {
		const second = 10 * (i >> 1);
		const process = {service: LABELS.service[i % 2], host: pick(LABELS.host), version: pick(LABELS.version)};
		const samples = Array.from({length: 40}, () => {
			const [event, state] = pick([['cpu', 'running'], ['wall', pick(LABELS.state)]]);
			const labels = {process: process.service, pool: pick(LABELS.pool), state, ...state === 'park' && random(2) && {idle: 'true'}};
			return {event, second, labels, count: 1 + random(50), stack: Array.from({length: 1 + random(5)}, () => pick(FRAMES)).join(';')};
		});
		to.push(process, [['window', 1000 * second, 0, 10e3, 'a=b', ''], ...samples.map(({event, count, labels, stack}) =>
			[event, 0, count, 10 * count, Object.entries(labels).map(pair => pair.join('=')).join(), stack])]);
		return samples.map(sample => ({...sample, labels: {...sample.labels, ...process}}));
	}).flat();
}

// Works out the totals that the choices must give, from the samples alone. A side that does not
// exist is null.
function expectedTotals(samples, {event, where, range, baseline, compare, before, after}, {profile, state}) {
	const inQuery = text => text ? text.split('-').map(time => time - START) : [0, Infinity];
	const inViewer = text => text ? text.split('-').map(ms => (Number(ms) + profile.startMs) / 1000 - START) : [0, Infinity];
	const [first, last] = state.lanes.split('-').map(Number);
	const pools = state.lanes ? lanesOf(profile).list.slice(first, last + 1).map(({name}) => name) : LABELS.pool;
	const total = (ranges, terms) => samples.filter(({labels, second, event: own}) => own === event && (state.idle || !labels.idle) &&
		ranges.every(([from, to]) => second >= from && second < to) && pools.includes(labels.pool) &&
		['pool', 'state'].every(key => !state[key] || labels[key] === state[key]) &&
		[...where, ...terms].every(term => (labels[term.split(/!?=/)[0]] === term.split('=')[1]) !== term.includes('!=')))
		.reduce((sum, {count}) => sum + count * 1e7, 0);
	const earlier = state.baseline ? [inQuery(range), inViewer(state.baseline)] : [inQuery(baseline || range)];
	return [compare || baseline || state.baseline ? total(earlier, compare ? [before ? `${compare}=${before}` : `${compare}!=${after}`] : []) : null,
		total([inQuery(range), inViewer(state.range)], compare ? [`${compare}=${after}`] : [])];
}

function totalsOf({selection: {baseSelf, baseWeight, weight}}) {
	return [baseSelf && baseWeight, weight];
}

function expectSharesInBounds(scene) {
	const {stacks, state, selection} = scene;
	const [whole, baseWhole] = [stacks.total[0], state.absolute ? stacks.baseTotal[0] : stacks.total[0]];
	const near = (a, b) => assert.ok(Math.abs(a - b) <= 1e-9 * Math.max(a, b), `${a} is not ${b}`);
	near(whole + selection.hiddenWeight, selection.weight);
	if (scene.emptySide)
		return;
	const boxes = [stacks.root(), stacks.root(true)];
	for (const box of boxes)
		boxes.push(...box.children);
	for (const {name, value, base} of [...boxes, ...scene.methods, ...scene.findings])
		assert.ok(value <= whole * (1 + 1e-9) && base <= baseWhole * (1 + 1e-9), `${name} has ${base} → ${value} of ${whole}`);
	near(scene.methods.reduce((sum, {self}) => sum + self, stacks.self[0]), whole);
	if (!state.pool)
		near(scene.valuesOf('pool').reduce((sum, [, weight]) => sum + weight, 0), whole);
}

async function totalsOfFile(from, format, body, {state}) {
	if (format === 'html' || format === 'svg')
		return totalsOf(new Scene(await embedded(String(body)), {...BLANK, idle: state.idle}));
	if (format === 'speedscope')
		return [null, JSON.parse(body).profiles.flatMap(({weights, unit}) => weights.map(weight => weight * (unit === 'none' ? 1e7 : 1)))
			.reduce((a, b) => a + b)];
	const path = scratchPath(format);
	writeFileSync(path, body);
	const sum = sumFolded(format === 'collapsed' ? String(body) : from.run('convert', path, '-o', 'collapsed'));
	// Samples of the CPU are counted, and waits are in nanoseconds.
	return [null, sum < 1e7 ? sum * 1e7 : sum];
}

async function expectOneTotal(from, query, scene, totals) {
	for (const format of ['html', 'svg', ...totals[0] === null ? ['text', 'pprof', 'jfr', 'collapsed', 'speedscope'] : []]) {
		const {route, parameters} = downloadRequest(query, scene, format);
		const {status, body} = await from.ask(`${route}?${new URLSearchParams(parameters.filter(([, value]) => value))}`);
		assert.equal(status, 200, String(body));
		if (format === 'text')
			assert.equal(Number(/: ([\d,]+) samples? /.exec(body)[1].replaceAll(',', '')) * 1e7, totals[1], format);
		else
			assert.deepEqual(await totalsOfFile(from, format, body, scene), totals, format);
	}
	const {before, after} = query.sides(scene);
	assert.deepEqual([before, after].map(side => side && sumFolded(from.query('--total', '-o', 'collapsed',
		...side.flatMap(([key, value]) => [`--${key}`, value]), ...scene.state.idle ? [] : ['--where', 'idle!=true']))), totals, 'smolder query');
}

// Fetches the profile as web/explore.js does. Returns null if a side has no samples.
async function fetchProfile(from, query) {
	query.learn(JSON.parse((await from.ask(`labels?${new URLSearchParams(query.select())}`)).body));
	const sides = [];
	for (const side of Object.values(query.sides(null)).filter(Boolean)) {
		const {status, body} = await from.ask(`profile?${new URLSearchParams([...side, ['format', 'viewer'], ['by', query.rootLabel],
			[query.compares ? 'merged' : 'times', '1']])}`);
		if (status === 404)
			return null;
		sides.push(await decodeProfile(new Blob([body])));
	}
	return sides[1] ? compareProfiles(sides[1], sides[0]) : sides[0];
}

function changeOfQuery({random, pick}) {
	const key = pick(['service', 'host', 'version']);
	const first = random(WINDOWS);
	const period = `${START + 10 * first}-${START + 10 * (first + 1 + random(WINDOWS - first))}`;
	return pick([{event: pick(['cpu', 'wall'])}, {where: []}, {where: [`${key}${pick(['=', '!='])}${pick(LABELS[key])}`]},
		{range: pick([period, ''])}, {baseline: period}, {baseline: '', compare: '', after: ''}, {baseline: '', compare: '', after: ''},
		{compare: key, before: pick([LABELS[key][0], '']), after: LABELS[key][1]}]);
}

function changeOfViewer({random, pick}, scene) {
	const {profile, state} = scene;
	let box = scene.stacks.root(!random(3));
	for (let depth = 1 + random(3); depth && box.children.length; depth--)
		box = pick(box.children);
	const hide = entry => ({hide: box.parent ? `${state.hide} ${entry}` : ''});
	const steps = Math.ceil(profile.durationMs / profile.stepMs);
	const first = random(steps);
	const period = `${first * profile.stepMs}-${(first + 1 + random(steps - first)) * profile.stepMs}`;
	const [key, toggled] = [pick(['pool', 'state']), pick(['idle', 'java', 'leaf', 'absolute'])];
	return pick([{[key]: pick(['', ...LABELS[key]])}, {pool: '', state: '', lanes: '', baseline: ''}, {[toggled]: state[toggled] ? '' : '1'},
		hide(hiddenStack(box, scene)), hide(hiddenFrame(box.name)),
		...hasLanes(profile) ? [{range: period}, {baseline: period}, {lanes: `${random(2)}-1`}] : []]);
}

browserSuite('property', (test, setting) => {
	let samples;
	const shared = server(setting, to => samples = fill(to));

	test('the model, each download and the command line give the total of the samples', async () => {
		const from = await shared();
		const status = JSON.parse((await from.ask('status')).body);
		const chance = chooser(SEED + 1);
		let choices = {event: 'cpu', span: 'all', range: '', baseline: '', compare: '', before: '', after: '', slower: '', where: []};
		let checked = 0;
		for (let round = 0; round < 12 * TIMES; round++) {
			choices = {...choices, ...changeOfQuery(chance)};
			const query = new Query(choices, status);
			const scene = new Scene(await fetchProfile(from, query), BLANK);
			for (let step = 0; step < 12; step++) {
				const totals = expectedTotals(samples, choices, scene);
				try {
					assert.equal(!scene.profile && !totals.includes(0), false, 'a side with samples is missing');
					if (!scene.profile)
						break;
					assert.deepEqual(totalsOf(scene), totals);
					expectSharesInBounds(scene);
					if (step % 4 === 3 && !totals.includes(0) && ++checked)
						await expectOneTotal(from, query, scene, totals);
				} catch (error) {
					throw new Error(`seed ${SEED}: ${JSON.stringify([choices, scene.state])}`, {cause: error});
				}
				scene.state = {...scene.state, ...changeOfViewer(chance, scene)};
			}
		}
		assert.ok(checked >= 10, `only ${checked} steps had samples`);
	}, {plain: true});

	test('the page keeps its shares within 100%, and downloads its total', async page => {
		const from = await shared();
		const {random, pick} = chooser(SEED + 2);
		const choose = async label => {
			const list = page.getByLabel(label, {exact: true});
			if (await list.count())
				await list.selectOption({index: random(await list.locator('option').count())});
		};
		const dragChart = () => drag(page, '.timeline canvas', random(50) / 100, 0.5 + random(50) / 100);
		const hide = async () => {
			await point(page, 0.05 + random(90) / 100, 1 + random(2));
			await type(page, pick(['x', 'X']));
		};
		const actions = [() => choose('pool'), () => choose('state'), () => choose('Event'), () => choose('Compare by'), hide, hide,
			dragChart, () => withKey(page, 'Shift', dragChart), () => page.locator('[data-label=service] .value').nth(random(2)).click()];
		let checked = 0;
		for (let step = 0; step < 16; step++) {
			if (step % 8 === 0 || !await page.locator('.flame').count())
				await from.open(page, `span=all&round=${step}`);
			await pick(actions)();
			await settled(page);
			if (!await page.locator('.flame').count())
				continue;
			await page.mouse.move(0, 0);
			await page.evaluate(() => document.activeElement.blur());
			await type(page, 'm');
			const shares = [...(await page.locator('.viewer').innerText()).matchAll(/([\d.]+)(%| pt)/g)].map(([, share]) => Number(share));
			assert.ok(shares.length && Math.max(...shares) <= 100, `seed ${SEED} at ${page.url()}: ${shares}`);
			await type(page, 'f');
			const compares = await page.locator('option[value=pprof]').count() === 0;
			const format = pick(compares ? ['html', 'svg'] : ['html', 'svg', 'pprof', 'jfr', 'collapsed', 'speedscope']);
			const body = readFileSync(await downloaded(page, () => page.getByLabel('Download').selectOption(format)));
			const totals = (await totalsOfFile(from, format, body, {state: BLANK})).filter(total => total !== null);
			await expectText(page, '.facts', new RegExp(`(cpu|wall): ${totals.map(formatDuration).join(' → ')} `));
			checked++;
		}
		assert.ok(checked >= 8, `only ${checked} steps had samples`);
	}, {expected: /status of 404/});
}, {hasServer: true});

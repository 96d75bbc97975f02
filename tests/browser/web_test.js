// Tests the web UI's choices, downloads and failures, against a server whose windows have known
// answers.

import assert from 'node:assert/strict';
import {browserSuite, downloadedText, eventually, expectAccessible, expectText, open as openFile, press, rows, TOKEN, type} from './browser.js';
import {requestRows, scratchPath, sumFolded} from './profiles.js';
import {server, settled} from './service.js';

const START = 1700000000;
const SPAN = `span=${START}-${START + 100}`;
const NO_SAMPLES = /status of 404/;

// A window of ten seconds, in which 1,000 samples are a core.
function windowAt(second, ...others) {
	return [['window', 1000 * second, 0, 10e3, 'a=b', ''], ...others];
}

function cpu(count, labels, stack) {
	return ['cpu', 0, count, 10 * count, labels, `app/Main.run;${stack}`];
}

// Version 1 of cart runs for 80 s on the host a, and version 2 for the last 20 s on the host b.
// Only the service search has memory, and only shop has waits.
function fill(to) {
	for (let second = 0; second < 100; second += 10) {
		const isNew = second >= 80;
		to.push({service: 'cart', host: isNew ? 'b' : 'a', version: isNew ? 2 : 1}, windowAt(second,
			cpu(isNew ? 178 : 100, 'pool=exec-N,process=cart', 'app/Cart.total;java/util/HashMap.get'),
			cpu(31, 'pool=timer,process=cart', 'app/Cache.expire')));
	}
	for (const second of [0, 10, 20]) {
		to.push({service: 'search', host: 'c'}, windowAt(second, cpu(50, 'thread=indexer-1,process=search', 'app/Index.add'),
			['rss', 0, 1, 100 + 10 * second, 'memory_kind=direct buffers', 'direct buffers|marker']));
	}
	for (const second of [40, 50]) {
		to.push({service: 'shop', host: 'd'}, windowAt(second, ...requestRows(1000 * second),
			['wall', 0, 1, 5000, 'thread=exec-1,process=shop,state=park,idle=true', 'app/Pool.take']));
	}
}

// On the host d, Cart.total has 59% instead of 20%, spread over ten callees.
function fillPeers(to) {
	for (const host of 'abcd') {
		const each = host === 'd' ? 59 : 20;
		to.push({service: 'cart', host}, windowAt(0, cpu(1000 - 10 * each, 'pool=main', 'app/Page.render;java/lang/String.format'),
			...Array.from({length: 10}, (_, i) => cpu(each, 'pool=main', `app/Cart.total;app/Rule${i}.apply;java/lang/Math.log`))));
	}
}

async function filter(page, text) {
	await page.getByLabel('Filter').fill(text);
	await page.keyboard.press('Enter');
	await settled(page);
}

function download(page, format) {
	return downloadedText(page, () => page.getByLabel('Download').selectOption(format));
}

browserSuite('web', (test, setting) => {
	const [shared, peers, live, mortal] = [server(setting, fill), server(setting, fillPeers), server(setting), server(setting, fillPeers)];
	const mixed = server(setting, to => to.push({service: 'shop'},
		[...requestRows(0), cpu(5, 'thread=exec-1,endpoint=GET /order', 'app/Page.render')]));
	const open = async (page, query = '') => (await shared()).open(page, `${SPAN}${query}`);

	test('divides each rate by the time that its subject ran', async page => {
		await open(page, '&where=service=cart');
		await expectText(page, '[data-label=service]', /cart 0.147 cores search 0.05 cores$/);
		await page.getByLabel('Compare by').selectOption('version');
		await expectText(page, '.sides', /^1: 0.131 cores on 1 host → 2: 0.209 cores on 1 host$/);
		await page.getByLabel('pool').selectOption('timer');
		await expectText(page, '.sides', /^1: 0.031 cores on 1 host → 2: 0.031 cores on 1 host$/);
		assert.match(await download(page, 'text'), /^before +base: 248 samples.*\nafter +selection: 62 samples/m);
		await press(page, 'Costs');
		await expectText(page, '[aria-label="Costliest hosts"] tbody', /0.131 cores a .* 0.209 cores b$/);
	}, {everywhere: true});

	test('downloads what is on the screen, with its roots', async page => {
		await open(page);
		await page.getByLabel('pool').selectOption('indexer-N');
		await expectText(page, '.facts', / 150 samples/);
		assert.match(await download(page, 'collapsed'), /^search;(.*;)?app\/Main.run;app\/Index.add 150\n$/);
		await open(page, '&event=wall#state=net');
		await expectText(page, '.facts', /wall: 2.48 s/);
		assert.equal(sumFolded(await download(page, 'collapsed')), 2.48e9);
		await page.getByLabel('state').selectOption('');
		assert.equal(sumFolded(await download(page, 'collapsed')), 2.48e9);
		await press(page, /^Idle hidden/);
		assert.equal(sumFolded(await download(page, 'collapsed')), 12.48e9);
	}, {everywhere: true});

	test('waits for samples, and keeps later windows out of a download', async page => {
		const to = await live();
		const now = Math.floor(Date.now() / 1000) - START;
		to.push({service: 'cart', host: 'a'}, windowAt(now - 7200, cpu(1, 'pool=main', 'app/Old.work')));
		await to.open(page, '');
		await expectText(page, '.notice', /^No samples yet/);
		to.push({service: 'cart', host: 'a'}, windowAt(now - 60, cpu(10, 'pool=main', 'app/Cart.total')));
		await expectText(page, '.facts', /host a .* 10 samples/);
		await settled(page);
		to.push({service: 'cart', host: 'a'}, windowAt(now - 50, cpu(20, 'pool=main', 'app/Cart.total')));
		assert.equal(sumFolded(await download(page, 'collapsed')), 10);
		// A late window of the range joins both.
		to.push({service: 'cart', host: 'b'}, windowAt(now - 60, cpu(5, 'pool=main', 'app/Cart.total')));
		assert.equal(sumFolded(await download(page, 'collapsed')), 15);
		await expectText(page, '.facts', / 15 samples/);
	});

	test('charges costs and outliers to the application, with callees', async page => {
		await (await peers()).open(page, `${SPAN}&page=outliers`);
		await expectText(page, '.tables tbody tr', / d cart 3 peers app\/Cart.total 59% against 20%$/);
		await press(page, 'By leaf');
		await expectText(page, '.tables tbody tr', / d cart 3 peers java\/lang\/Math.log 59% against 20%$/);
		await press(page, 'Costs');
		await expectText(page, '[aria-label="Costliest methods"] tbody tr', /^70.3% .* java\/lang\/String.format$/);
		await press(page, 'By leaf');
		await expectText(page, '[aria-label="Costliest methods"] tbody tr', /^70.3% 2.81 cores 2.81 cores app\/Page.render$/);
		assert.match((await peers()).query('--top', 'method', '--charge', 'application'), /70.2% +2.810 +2.810 +app\/Page.render\n/);
	});

	test('forgets the pool and the search of another service or event', async page => {
		await open(page, '&where=service=cart#pool=timer&search=expire&view=methods');
		await press(page, /^search/);
		await expectText(page, '.rows tbody', /Index.add/);
		await page.goBack();
		await expectText(page, '.rows tbody', /^100% .*Cache.expire$/);
		await open(page, '#pool=timer&search=expire');
		await page.getByLabel('Event', {exact: true}).selectOption('wall');
		await expectText(page, '.findings', /Db.query 100%/);
		assert.equal(new URL(page.url()).hash, '');
	});

	test('keeps a filter while it compares, and says which side is empty', async page => {
		await open(page, '&compare=host&after=b');
		await expectText(page, '.facts', /cpu: 12 s → 4.18 s/);
		await filter(page, 'host!=c');
		await expectText(page, '.facts', /cpu: 10.5 s → 4.18 s/);
		await filter(page, 'version=1');
		await expectText(page, '.notice', /^There is nothing to compare The host b has no samples with these filters/);
	}, {expected: NO_SAMPLES});

	test('shows only the event that is selected', async page => {
		await (await shared()).open(page, `span=${START + 60}-${START + 100}&event=wall`);
		assert.equal(await page.getByLabel('Event', {exact: true}).inputValue(), 'wall');
		await expectText(page, '.notice', /^wall was not recorded in that time Its events are cpu.$/);
	});

	test('takes a filter with spaces, and names two that contradict', async page => {
		await open(page);
		await filter(page, ' service = search ');
		await expectText(page, '.facts', /host c .* 150 samples/);
		await filter(page, 'service=cart');
		await expectText(page, '.notice', /service=search contradicts service=cart. Undo one of them, or write service=~\^search\$\|\^cart\$ for both/);
	});

	test('picks a range and a baseline by keyboard', async page => {
		await open(page, '&where=service=cart');
		await page.getByRole('application', {name: 'Weight over time'}).focus();
		await type(page, 'End');
		await expectText(page, '.timeline .tooltip', /cart: 0.209 cores/);
		await type(page, 'Shift+ArrowLeft', 'Enter');
		await expectText(page, '.facts', / 418 samples/);
		await settled(page);
		await type(page, 'Home', 'b');
		await expectText(page, '.facts', /cpu: 1.31 s → 4.18 s/);
	});

	test('has the requests, and a timeline of pools', async page => {
		await open(page, '&event=wall');
		await expectText(page, '.verdict', /Cause: waiting for db-2:5432 in shop\/Db.query It held up 8 of 80 requests/);
		await press(page, 'Requests');
		await page.getByRole('row', {name: /^215 ms/}).first().click();
		await expectText(page, '.facts', /wall: 215 ms/);
		assert.equal(sumFolded(await download(page, 'collapsed')), 215e6);

		await open(page, '&where=service=cart');
		await type(page, 'l');
		await expectText(page, '.lane-key .key', /^2 pools running$/);
		await page.getByRole('application', {name: 'Thread timeline'}).focus();
		await type(page, 'ArrowDown', 'ArrowDown', 'ArrowRight', 'Shift+ArrowRight');
		await expectText(page, '.chips', /^range 0 s to 20 s pool timer$/);
		await expectText(page, '.facts', / 62 samples/);
		assert.equal(sumFolded(await download(page, 'collapsed')), 62);
	}, {everywhere: true});

	test('goes to the event of requests for their view, and lets go of it', async page => {
		const to = await mixed();
		await to.open(page, SPAN);
		await press(page, 'Requests');
		await expectText(page, '.requests h2', /^40 requests, 4 slow/);
		await page.getByLabel('Event', {exact: true}).selectOption('cpu');
		await expectText(page, '.findings', /^Most time in Page.render/);
	});

	test('puts memory over time into a file', async page => {
		const path = scratchPath('html');
		(await shared()).query('-e', 'rss', '--where', 'service=search', '--to', `@${START + 30}`, '-f', path);
		await openFile(page, `file://${path}`);
		await expectText(page, '.facts', /rss: 191 MiB on average --where service=search$/);
		await page.getByRole('application', {name: 'Weight over time'}).press('End');
		await expectText(page, '.timeline .tooltip', /direct buffers: 286 MiB$/);
	});

	test('says when the server hangs or is gone, and goes on when it is back', async page => {
		const to = await mortal();
		await to.open(page, SPAN);
		to.child.kill('SIGSTOP');
		await press(page, 'Refresh');
		await expectText(page, '.status', /^The server has not answered for \d+ s/);
		await to.stop();
		await expectText(page, '.notice', /^The server cannot be reached This page tries again/);
		await to.resume();
		await expectText(page, '.findings', /Page.render/);
	}, {expected: /net::ERR_/});

	test('has no serious fault of accessibility on any page', async page => {
		for (const query of ['&event=wall#view=requests', '&page=costs']) {
			await open(page, query);
			await expectAccessible(page);
		}
		await (await peers()).open(page, `${SPAN}&page=outliers`);
		await page.evaluate(() => document.documentElement.dataset.theme = 'dark');
		await expectAccessible(page);
	});

	if (setting.server === 'tls') {
		test('asks for the token in a field that has the focus', async page => {
			await open(page);
			await expectAccessible(page);
			for (const token of ['wrong', TOKEN]) {
				await eventually(async () => assert.equal(await page.evaluate(() => document.activeElement.value), ''));
				await page.keyboard.type(`${token}\n`);
			}
			await expectText(page, '.findings', /Cart.total/);
			await press(page, 'Methods');
			assert.match((await rows(page))[0], /Cart.total$/);
		}, {hasToken: false, expected: /status of 401/, everywhere: true});
	}
}, {hasServer: true});

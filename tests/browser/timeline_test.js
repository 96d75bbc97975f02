import assert from 'node:assert/strict';
import {browserSuite, eventually, expectText, press, rows, type} from './browser.js';
import {HOSTILE, output, pprof, SHOP} from './profiles.js';

const NAMES_WIDTH = 170;
const HEAD_HEIGHT = 54;
const [RUNNING, NET, MONITOR] = ['#3fae68', '#3d8be6', '#e0413f'];

function wall(thread, fromMs, toMs, labels, method) {
	return ['wall', fromMs, 1, toMs - fromMs, `pid=7,thread=${thread},${labels}`, `java/lang/Thread.run;shop/${method}`];
}

function idle(thread, fromMs, toMs) {
	return wall(thread, fromMs, toMs, 'state=park,idle=true', 'Pool.take');
}

function request(thread, fromMs, toMs, id, path) {
	return ['request', fromMs, 0, toMs - fromMs, `pid=7,thread=${thread},endpoint=GET ${path},request=${id}`, ''];
}

// The lanes are exec-2, exec-10 and batch. The thread spare is always idle.
const SERVER = pprof([
	wall('exec-10', 0, 6000, 'state=running', 'Page.render'),
	wall('exec-10', 6000, 10000, 'state=monitor,holder=batch', 'Cart.add'),
	idle('exec-2', 0, 2000),
	wall('exec-2', 2000, 3000, 'state=running,endpoint=GET /order,request=a', 'Order.parse'),
	wall('exec-2', 3000, 6000, 'state=net,peer=db:5432,endpoint=GET /order,request=a', 'Db.query'),
	wall('exec-2', 6000, 7000, 'state=running,endpoint=GET /list,request=b', 'List.sort'),
	idle('exec-2', 7000, 10000),
	wall('batch', 0, 10000, 'state=sleep', 'Batch.nap'),
	idle('spare', 0, 10000),
	request('exec-2', 6000, 7000, 'b', '/list'),
	request('exec-2', 2000, 6000, 'a', '/order'),
	request('exec-2', 7000, 7002, 'c', '/ping'),
	['pause', 8000, 400, 500, 'pid=7', 'G1CollectFull'],
	['pause', 1000, 0, 100, 'pid=7', 'ThreadDump'],
	['pause', 9000, 0, 300, 'pid=8', 'OfAnotherProcess'],
]);

async function open(page, url, choices = 'timeline=1&view=methods') {
	await page.goto(`${url}#${choices}`);
	await page.locator('.stage > *').first().waitFor();
}

// Returns the point of the canvas at this fraction of the time, in this row of lanes. The row -1 is
// above the lanes.
async function locate(page, fraction, row, laneHeight = 19) {
	const {x, y, width} = await page.locator('.lanes canvas').boundingBox();
	const inside = [NAMES_WIDTH + fraction * (width - NAMES_WIDTH), row < 0 ? 40 : HEAD_HEIGHT + row * laneHeight + 8];
	return {inside, onPage: [x + inside[0], y + inside[1]]};
}

async function moveTo(page, ...place) {
	await page.mouse.move(...(await locate(page, ...place)).onPage);
}

async function clickAt(page, ...place) {
	await page.mouse.click(...(await locate(page, ...place)).onPage);
}

async function dragOver(page, from, to) {
	await moveTo(page, ...from);
	await page.mouse.down();
	await moveTo(page, ...to);
	await page.mouse.up();
}

async function colorAt(page, ...place) {
	return page.$eval('.lanes canvas', (canvas, [x, y]) => {
		const {data} = canvas.getContext('2d').getImageData(x * devicePixelRatio, y * devicePixelRatio, 1, 1);
		return `#${[...data.slice(0, 3)].map(byte => byte.toString(16).padStart(2, '0')).join('')}`;
	}, (await locate(page, ...place)).inside);
}

// Waits until the table of methods lists these self times, as in "3 s Db.query".
function expectSelf(page, ...expected) {
	return eventually(async () => assert.deepEqual(
		(await rows(page)).map(row => /^[\d.]+% (\S+ \S+) .*shop\/(\S+)$/.exec(row)?.slice(1).join(' ')).filter(Boolean).sort(),
		expected.sort()));
}

browserSuite('timeline', test => {
	const server = output('html', 'convert', SERVER);

	test('has a lane for each thread, with its states, requests and pauses', async page => {
		await open(page, server, '');
		await press(page, 'Timeline');
		await expectText(page, '.lane-key .key',
			/^3 threads, and 1 idle one hidden running monitor net sleep idle 3 requests 4 s or more 3 pauses$/);
		assert.deepEqual([await colorAt(page, 0.25, 0), await colorAt(page, 0.45, 0), await colorAt(page, 0.7, 1)],
			[RUNNING, NET, MONITOR]);
		assert.notEqual(await colorAt(page, 0.82, 1), MONITOR);
		assert.equal(await colorAt(page, 0.92, 1), MONITOR);

		await moveTo(page, 0.45, 0);
		await expectText(page, '.tooltip',
			/^exec-2 at 4.\d+ s, 22:13:24 State net for 3 s in Db.query, on db:5432 Request GET \/order 4 s$/);
		await moveTo(page, 0.82, 1);
		await expectText(page, '.tooltip',
			/^exec-10 .* in Cart.add, held by batch Pause 500 ms for G1CollectFull; 400 ms of it until the last thread stopped$/);
		await moveTo(page, 0.25, -1);
		await expectText(page, '.tooltip', /^All threads .* 2 running 1 sleep$/);
		await press(page, /^Idle hidden/);
		await expectText(page, '.lane-key .key', /^4 threads running/);
	});

	test('gives the profile of the times and threads that a drag covers', async page => {
		await open(page, server);
		await dragOver(page, [0.5, 0], [0.8, 1]);
		await expectText(page, '.chips', /^range 5 s to 8 s 2 threads$/);
		await expectSelf(page, '1 s Db.query', '1 s List.sort', '1 s Page.render', '2 s Cart.add');
		await dragOver(page, [0.2, -1], [0, -1]);
		await expectText(page, '.chips', /^range 0 s to 2 s$/);
		await expectSelf(page, '2 s Page.render', '2 s Batch.nap');
		await page.goBack();
		await page.reload();
		await expectSelf(page, '1 s Db.query', '1 s List.sort', '1 s Page.render', '2 s Cart.add');
		await page.keyboard.down('Shift');
		await dragOver(page, [0, 0], [0.2, 0]);
		await expectText(page, '.chips', /^range 5 s to 8 s baseline 0 s to 2 s 2 threads$/);
	});

	test('opens from the finding that a JVM was often paused', async page => {
		await open(page, server, '');
		await expectText(page, '.findings',
			/Pauses The JVM with pid 7 was paused 6% of the time. The longest pause took 500 ms for G1CollectFull; 400 ms /);
		await press(page, /^The JVM/);
		await expectText(page, '.lane-key .key', /3 pauses$/);
		const calm = pprof([wall('batch', 0, 10000, 'state=sleep', 'Batch.nap'), ['pause', 1000, 0, 400, 'pid=7', 'ThreadDump']]);
		await open(page, output('html', 'convert', calm), '');
		await expectText(page, '.findings', /^Most time in/);
	});

	test('picks a request, a thread or a pause with a click', async page => {
		await open(page, server);
		await clickAt(page, 0.4, 0);
		await expectText(page, '.chips', /^request GET \/order 4 s$/);
		await expectSelf(page, '1 s Order.parse', '3 s Db.query');
		await clickAt(page, -0.1, 2);
		await expectText(page, '.chips', /^thread batch$/);
		await expectSelf(page, '10 s Batch.nap');
		await clickAt(page, 0.82, -1);
		await expectText(page, '.chips', /^range 8 s to 8.5 s$/);
		await page.getByLabel('endpoint').selectOption('GET /list');
		await expectText(page, '.lane-key .key', /^1 thread running 1 request 3 pauses$/);
	});

	test('works by keyboard', async page => {
		await open(page, server, 'view=methods');
		await type(page, 'l', 'ArrowDown', 'ArrowDown', 'Shift+ArrowDown', 'ArrowRight', 'ArrowRight', 'Shift+ArrowRight');
		await expectText(page, '.chips', /^range 0.5 s to 1.5 s 2 threads$/);
		await expectSelf(page, '1 s Page.render', '1 s Batch.nap');
		await type(page, 'q', 'q', 'z');
		await expectText(page, '.chips', /^request GET \/list 1 s zoom 5.75 s to 7.25 s$/);
		assert.deepEqual([await colorAt(page, 0.1, 0), await colorAt(page, 0.5, 0)].map(color => color === RUNNING), [false, true]);
		await type(page, 'q');
		await expectText(page, '.empty', /^This request has no such samples/);
		await type(page, 'p');
		await expectText(page, '.tooltip', /^Pause 500 ms for G1CollectFull/);
		await expectText(page, '.chips', /^range 8 s to 8.5 s zoom 7.5 s to 9 s$/);
		await type(page, '-');
		await expectText(page, '.chips', /zoom 6.75 s to 9.75 s$/);
		await type(page, 'a', '?');
		assert.equal(await page.locator('.chip').count(), 0);
		await expectText(page, 'dialog[open]', /In the timeline .*Requests, from the slowest/);
	});

	test('follows the theme on a dense screen', async page => {
		await open(page, server);
		assert.equal(await colorAt(page, 0.05, 0), '#252a33');
		await press(page, 'Theme');
		assert.equal(await colorAt(page, 0.05, 0), '#edeff3');
	}, {colorScheme: 'dark', deviceScaleFactor: 2});

	test('reaches the last of 5,000 threads in an hour, and draws only one screen', async page => {
		const threads = Array.from({length: 5000}, (_, i) => [
			wall(`w-${i}`, 0, 1800e3, 'state=net', 'Db.query'),
			wall(`w-${i}`, 1800e3, 3599e3, i === 4999 ? 'state=monitor' : 'state=running', `Job.run${i}`),
			wall(`w-${i}`, 3599e3, 3600e3, 'state=net', 'Db.query'),
		]);
		await open(page, output('html', 'convert', pprof(threads.flat())));
		await expectText(page, '.lane-key .key', /^5,000 threads/);
		const {x, y, width, height} = await page.locator('.lanes canvas').boundingBox();
		assert.ok(height <= 280, `the canvas is ${height} pixels high`);
		await page.$eval('.lanes', lanes => lanes.scrollTop = lanes.scrollHeight);
		await page.mouse.click(x + width * 0.8, y + height - 8);
		await expectText(page, '.chips', /^thread w-4999$/);
		await expectText(page, '.rows tbody', /Job.run4999/);
	});

	test('shows CPU samples too, keeps names as text, and is absent without threads', async page => {
		await open(page, output('html', 'convert', SHOP));
		await expectText(page, '.lane-key .key', /^3 threads running$/);
		await open(page, output('html', 'convert', HOSTILE));
		await clickAt(page, -0.1, 3, 15);
		await expectText(page, '.chips', /^thread <.*alert\(1\)/);
		await open(page, output('html', 'convert', pprof([['cpu', 0, 1, 10, 'pid=1', 'main']])), 'timeline=1&lanes=0-9&request=4');
		assert.equal(await page.getByRole('button', {name: 'Timeline', exact: true}).count(), 0);
		await expectText(page, '.findings', /main 100%/);
	});
});

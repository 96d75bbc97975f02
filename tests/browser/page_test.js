import assert from 'node:assert/strict';
import {readFileSync, writeFileSync} from 'node:fs';
import {browserSuite, clickBox, downloaded, drag, eventually, expectBox, expectText, open, point, press, rows, type, withKey} from './browser.js';
import {AFTER, BEFORE, HOSTILE, HOSTILE_NAMES, output, pprof, randomNumbers, scratchPath, SHOP} from './profiles.js';

const ROW_HEIGHT = 17;

// Returns the colour of the canvas under a box, as #rrggbb.
async function colorAt(page, fraction, row) {
	return page.$eval('.flame canvas', (canvas, [part, up]) => {
		const {data} = canvas.getContext('2d')
			.getImageData(part * canvas.width, canvas.height - up * devicePixelRatio, 1, 1);
		return `#${[...data.slice(0, 3)].map(byte => byte.toString(16).padStart(2, '0')).join('')}`;
	}, [fraction, (row + 0.5) * ROW_HEIGHT]);
}

browserSuite('html', test => {
	const shop = output('html', 'convert', SHOP);

	test('says what was recorded, what is hot, and what a box holds', async page => {
		await open(page, shop);
		await expectText(page, 'header',
			/^Shop OpenJDK 17 host recorder 2023-11-14 22:13:20 10 s 1,000 samples cpu: 10 s 95% whole stacks$/);
		await expectText(page, '.findings', /^Most time in Tax.rate 40%/);
		await expectText(page, 'footer .key', /^Java, C2 Java, C1 interpreted inlined native kernel folded frames$/);
		await expectBox(page, 0.3, 2,
			/^com\/shop\/Cart.total Total 5 s, 50%, 500 samples Self 2 s, 20% Kind Java, C2 90% Java, C1 10%$/);
	}, {everywhere: true});

	test('zooms, with a trail, Back and a URL that holds the view', async page => {
		await open(page, shop);
		await clickBox(page, 0.75, 3);
		await expectText(page, '.trail', /^all Thread.run Page.render write 2 s, 20%$/);
		await page.reload();
		await expectBox(page, 0.01, 4, /^vfs_write .* Of zoom 100%/);
		await press(page, /›.*Page.render/);
		await expectBox(page, 0.1, 3, /Tax.rate .* Of zoom 33.3%/);
		await page.goBack();
		await expectText(page, '.trail', /write 2 s/);
		await type(page, 'Backspace');
		await expectText(page, '.trail', /Page.render 3 s/);
		await type(page, '0');
		assert.equal(new URL(page.url()).hash, '');
	}, {everywhere: true});

	test('turns into an icicle and reverses, with threads in front', async page => {
		await open(page, shop);
		await press(page, 'Icicle');
		await expectBox(page, 0.3, -3, /Cart.total/);
		await press(page, 'Reversed');
		await expectBox(page, 0.4, -2, /Tax.rate Total 4 s, 40%/);
		await expectBox(page, 0.6, -3, /Page.render Total 1 s, 10%/);
		await open(page, output('html', 'convert', '--reverse', '-t', SHOP));
		await expectBox(page, 0.6, -2, /^\[worker-1 /);
		await expectBox(page, 0.6, -3, /Tax.rate Total 3 s/);
		await type(page, 'm');
		assert.match((await rows(page))[0], /^40% .*Tax.rate$/);
	});

	test('opens the call tree along the hottest path, by mouse and keys', async page => {
		await open(page, output('html', 'convert', '-o', 'tree', SHOP));
		assert.deepEqual((await rows(page)).slice(1, 5), ['95% 9.5 s java/lang/Thread.run',
			'50% 5 s 20% com/shop/Cart.total', '30% 3 s 30% com/shop/Tax.rate', '30% 3 s com/shop/Page.render']);
		await page.getByRole('row', {name: 'Tree.walk'}).click();
		assert.equal((await rows(page)).filter(row => row.includes('Tree.walk')).length, 3);
		await type(page, 'ArrowUp', 'ArrowRight', 'ArrowDown', 'Enter');
		assert.deepEqual(await rows(page), ['20% 2 s write', '20% 2 s 20% vfs_write']);
	});

	test('sorts and narrows the methods, and counts recursion once', async page => {
		await open(page, `${shop}#view=methods&leaf=1`);
		assert.ok((await rows(page)).includes('15% 1.5 s 15% 1.5 s com/shop/Tree.walk'));
		await press(page, 'Total');
		assert.equal((await rows(page))[0], '0% 0 s 95% 9.5 s java/lang/Thread.run');
		await press(page, /^Total/);
		assert.match((await rows(page))[0], / 5% 500 ms /);
		await page.getByLabel('Search').fill('write');
		await press(page, 'Method');
		assert.deepEqual((await rows(page)).map(row => row.split(' ').pop()), ['vfs_write', 'write']);
	});

	test('shows the callers and callees of a method', async page => {
		await open(page, `${shop}#view=methods`);
		await page.getByRole('row', {name: 'Tax.rate'}).click();
		await expectText(page, '.trail', /^com\/shop\/Tax.rate 4 s, 40%/);
		await page.mouse.move(0, 0);
		await type(page, 'ArrowUp');
		await expectText(page, '.tooltip', /Cart.total Total 3 s/);
		await type(page, 'ArrowRight', 'Enter', 'ArrowDown');
		await expectText(page, '.trail', /Page.render 3 s/);
		await expectText(page, '.tooltip', /^write Total 2 s/);
	});

	test('switches event, thread, pool, state and idle time', async page => {
		await open(page, shop);
		await page.getByLabel('thread', {exact: true}).selectOption('worker-2');
		await expectBox(page, 0.5, 2, /Page.render Total 3 s, 100%/);
		await page.getByLabel('thread', {exact: true}).selectOption('');
		await page.getByLabel('pool').selectOption({label: 'worker-N (80%)'});
		await expectText(page, '.facts', /800 samples/);
		await page.getByLabel('event').selectOption('wall');
		await expectBox(page, 0.9, 2, /Db.query Total 6 s, 75%/);
		await press(page, 'Idle hidden: 10 s');
		await expectBox(page, 0.9, 2, /Pool.take Total 10 s/);
		await page.getByLabel('state').selectOption('park');
		await press(page, 'Idle shown');
		await expectText(page, '.stage', /Every sample here is an idle wait/);
	});

	test('names the code that waits, not the scheduler', async page => {
		await open(page, output('html', 'convert', pprof([
			['wall', 0, 1, 300, 'a=b', 'a/Pool.borrow;jdk/Unsafe.park;futex|native;schedule|kernel'],
			['wall', 0, 1, 100, 'a=b', 'main|native;read|native;schedule|kernel'],
		])));
		await expectText(page, '.findings', /^Most time in Pool.borrow 75% 300 ms, mostly in Unsafe.park read 25% /);
	});

	test('searches by text or expression, and steps through the matches', async page => {
		await open(page, shop);
		await type(page, 'Control+f');
		await page.keyboard.type('shop.tax');
		await expectText(page, '.found', /^40% matched$/);
		assert.match(await colorAt(page, 0.33, 3), /^#f[12]7[67]e[78]$/);
		await type(page, 'Enter');
		await expectText(page, '.trail', /Cart.total Tax.rate/);
		await press(page, '›');
		await expectText(page, '.found', /2 of 2/);
		await type(page, 'N');
		await expectText(page, '.found', /1 of 2/);
		await press(page, '.*');
		await page.getByLabel('Search').fill('walk$|^write');
		await expectText(page, '.found', /^35% matched/);
		await page.getByLabel('Search').fill('(');
		await expectText(page, '.found', /bad expression/);
		await type(page, 'Escape');
		await expectText(page, '.found', /^$/);
	});

	test('hides a frame or a stack, and brings it back', async page => {
		await open(page, shop);
		await clickBox(page, 0.1, 3, {button: 'right'});
		await page.getByRole('menuitem', {name: 'Hide this frame'}).click();
		await expectBox(page, 0.3, 2, /Cart.total Total 5 s.* Self 5 s/);
		await withKey(page, 'Control', () => clickBox(page, 0.3, 2));
		await page.reload();
		await expectBox(page, 0.3, 2, /Page.render Total 3 s, 60%/);
		await press(page, /hidden stack Cart.total/);
		await press(page, /hidden frame Tax.rate/);
		await type(page, 'r');
		await point(page, 0.4, -2);
		await type(page, 'X', 'f');
		await expectBox(page, 0.3, 2, /Cart.total Total 2 s, 33.3%/);
	});

	test('copies a stack, and saves the view as SVG', async page => {
		await open(page, shop);
		await point(page, 0.75, 3);
		await type(page, 'y');
		await expectText(page, '.toast', /Copied 3 frames/);
		assert.equal(await page.evaluate(() => navigator.clipboard.readText()),
			'write\ncom/shop/Page.render\njava/lang/Thread.run');
		await clickBox(page, 0.75, 2);
		const saved = readFileSync(await downloaded(page, () => press(page, 'Save SVG')), 'utf8');
		assert.match(saved, /<title>vfs_write \(2 s, 20%\)/);
		assert.doesNotMatch(saved, /Cart/);
	}, {permissions: ['clipboard-read', 'clipboard-write'], everywhere: true});

	test('filters by a range of the heat map, and compares two', async page => {
		await open(page, shop);
		await press(page, 'Heat map');
		await drag(page, '.heat canvas', 0.501, 0.999);
		await expectText(page, '.chips', /^range 5 s to 10 s/);
		await expectBox(page, 0.3, 2, /Page.render Total 3 s, 60%/);
		await page.getByLabel('event').selectOption('wall');
		await expectBox(page, 0.9, 2, /Db.query Total 1 s, 33.3%/);
		await withKey(page, 'Shift', () => drag(page, '.heat canvas', 0.001, 0.499));
		await expectBox(page, 0.9, 2, /Db.query Total 100% → 33.3%, −66.7 pt/);
		await press(page, /^baseline/);
		await page.getByRole('application', {name: 'Heat map'}).press('ArrowLeft');
		await expectText(page, '.chips', /^range 4.8 s to 9.8 s$/);
	});

	test('compares two profiles by share or by value', async page => {
		await open(page, output('html', 'diff', BEFORE, AFTER));
		await expectText(page, '.findings', /^Grew most Cart.total \+30 pt 20% → 50% Young.born \+10 pt 0% → 10%$/);
		await expectText(page, 'footer .key', /^gone .* same .* new/);
		await expectBox(page, 0.4, 2, /Old.gone Total 30% → 0%, −30 pt/);
		assert.equal(await colorAt(page, 0.49, 2), '#5b9bf0');
		await expectBox(page, 0.7, 2, /Page.render Total 50% → 40%/);
		await press(page, 'Absolute');
		await expectBox(page, 0.7, 2, /Page.render Total 5 s → 8 s, \+3 s/);
		await press(page, 'Methods');
		assert.match((await rows(page))[0], /^50% \+8 s .*Cart.total$/);
	});

	test('works by keyboard, and has help', async page => {
		await open(page, shop);
		await type(page, 'ArrowUp', 'ArrowUp', 'ArrowRight', 'Enter');
		await expectText(page, '.trail', /Page.render 3 s/);
		await type(page, 'ArrowUp', 'e');
		await expectText(page, '.found', /^20% matched/);
		await type(page, '?');
		await expectText(page, 'dialog[open]', /Reading the graph.*Copy the stack/);
		await type(page, 'Escape');
		assert.equal(await page.locator('dialog[open]').count(), 0);
	});

	test('follows the dark theme, and is sharp on a dense, narrow screen', async page => {
		await open(page, shop);
		const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
		assert.equal(await background(), 'rgb(21, 24, 29)');
		await press(page, 'Theme');
		await page.reload();
		await eventually(async () => assert.equal(await background(), 'rgb(255, 255, 255)'));
		assert.equal(await page.$eval('.flame canvas', canvas => canvas.width / canvas.clientWidth), 2);
		assert.deepEqual(await page.$eval('html', html => [html.scrollWidth, html.scrollHeight]), [390, 700]);
	}, {colorScheme: 'dark', deviceScaleFactor: 2, viewport: {width: 390, height: 700}});

	test('has the root of a deep stack on the first screen', async page => {
		const stack = Array.from({length: 3000}, (_, i) => `a/B.m${i}`).join(';');
		await open(page, output('html', 'convert', pprof([['cpu', 0, 1, 10, 'a=b', stack]])));
		await expectBox(page, 0.5, 0, /^all/);
	});

	test('agrees with sums over random stacks, however thin their boxes', async page => {
		const random = randomNumbers(1);
		const stacks = Array.from({length: 3000}, () => ({
			frames: Array.from({length: 1 + random(12)}, () => `p/C.m${random(40)}`),
			count: 1 + random(2 ** 30) * 16,
		}));
		const folded = scratchPath('folded');
		writeFileSync(folded, stacks.map(({frames, count}) => `${frames.join(';')} ${count}\n`).join(''));
		await open(page, `${output('html', 'convert', folded)}#view=methods`);
		const sum = holds => stacks.reduce((total, {frames, count}) => total + count * holds(frames), 0);
		const listed = (await rows(page)).map(row => row.replaceAll(',', '').split(' '));
		assert.equal(listed.length, 40);
		for (const [, self, , total, name] of listed) {
			assert.equal(Number(self), sum(frames => frames.at(-1) === name));
			assert.equal(Number(total), sum(frames => frames.includes(name)));
		}
	});

	test('keeps hostile names as text', async page => {
		page.on('dialog', () => assert.fail('a name ran as a script'));
		await open(page, output('html', 'convert', '--title', HOSTILE_NAMES[1], HOSTILE));
		assert.equal(await page.title(), HOSTILE_NAMES[1]);
		for (const [index, name] of HOSTILE_NAMES.entries()) {
			await point(page, index / 4 + 0.1, 1);
			assert.equal(await page.locator('.tooltip strong').textContent(), name);
		}
		const saved = scratchPath('svg');
		writeFileSync(saved, readFileSync(await downloaded(page, () => type(page, 's'))));
		await page.getByLabel('thread', {exact: true}).selectOption(HOSTILE_NAMES[2]);
		for (const view of ['Tree', 'Methods']) {
			await press(page, view);
			assert.ok((await rows(page)).some(row => row.endsWith(HOSTILE_NAMES[2])));
		}
		assert.equal(await page.locator('script, img').count(), 0);
		await page.goto(`file://${saved}`);
		assert.equal(await page.locator('.frame').count(), 9);
		assert.equal(await page.locator('parsererror, script, img').count(), 0);
	});
});

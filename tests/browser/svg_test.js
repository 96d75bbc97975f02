import assert from 'node:assert/strict';
import {readFileSync, writeFileSync} from 'node:fs';
import {browserSuite, eventually, expectText} from './browser.js';
import {AFTER, BEFORE, HOSTILE, HOSTILE_NAMES, output, pprof, scratchPath, SHOP} from './profiles.js';

const MATCH = '#f277e8';

function boxes(page) {
	return page.$$eval('.frame', frames => frames.map(frame => ({
		title: frame.querySelector('title').textContent,
		label: frame.querySelector('text')?.textContent,
		fill: frame.querySelector('rect').getAttribute('fill'),
		...frame.querySelector('rect').getBoundingClientRect().toJSON(),
	})));
}

async function box(page, name) {
	return (await boxes(page)).find(({title}) => title.includes(name));
}

async function open(page, url) {
	await page.goto(url);
	await expectText(page, '#controls', /Search/);
}

async function search(page, text) {
	page.once('dialog', dialog => dialog.accept(text));
	await page.getByText('Search', {exact: true}).click();
}

// The still picture and the picture that the script draws come from different code, and must agree.
async function expectSamePictures(page, url) {
	await open(page, url);
	const live = await boxes(page);
	const still = scratchPath('svg');
	writeFileSync(still, readFileSync(new URL(url), 'utf8').replace(/<script>.*<\/script>/s, ''));
	await page.goto(`file://${still}`);
	const outline = all => all.map(({title, fill, x, y, width}) =>
		[title.split(' (')[0], fill, Math.round(x), y, Math.round(width)]);
	assert.deepEqual(outline(await boxes(page)), outline(live));
	await open(page, url);
}

browserSuite('svg', test => {
	const shop = output('svg', 'convert', SHOP);

	test('has a header and a key, and colours by kind', async page => {
		await open(page, shop);
		await expectText(page, '#title', /^Shop: cpu$/);
		await expectText(page, '#facts', /OpenJDK 17 · 2023-11-1.* 10 s · 1,000 samples · 95% whole/);
		const key = await page.$$eval('#key text', texts => Object.fromEntries(
			texts.map(text => [text.textContent, text.previousSibling.getAttribute('fill')])));
		assert.deepEqual(Object.keys(key), ['Java, C2', 'interpreted', 'inlined', 'native', 'kernel']);
		assert.equal((await box(page, 'vfs_write')).fill, key.kernel);
		assert.equal((await box(page, 'Tax.rate')).fill, key.inlined);
		await page.getByText('com/shop/Cart.total', {exact: true}).hover();
		await expectText(page, '#status', /Cart.total \(5 s, 50%\)/);
	});

	test('is the same picture without scripts', async page => {
		await expectSamePictures(page, shop);
		await expectSamePictures(page, output('svg', 'convert', '--reverse', '-t', SHOP));
	});

	test('zooms, resets, and keeps its state in the URL', async page => {
		await open(page, shop);
		await page.getByText('com/shop/Page.render', {exact: true}).click();
		// Firefox measures a box with the outline that the pointer gives it.
		await page.mouse.move(0, 0);
		assert.equal((await box(page, 'Page.render')).width, 1175);
		assert.equal(await box(page, 'Cart.total'), undefined);
		await page.reload();
		await page.getByText('Reset').click();
		assert.ok(await box(page, 'Cart.total'));
		await page.goBack();
		await eventually(async () => assert.equal(await box(page, 'Cart.total'), undefined));
	});

	test('searches by text or expression, and steps through the matches', async page => {
		await open(page, shop);
		await search(page, 'tax.RATE');
		await expectText(page, '#controls', /^40% matched/);
		assert.equal((await boxes(page)).filter(({fill}) => fill === MATCH).length, 2);
		await page.getByText('Next').click();
		await page.keyboard.press('n');
		await expectText(page, '#controls', /2 of 2/);
		assert.ok(await box(page, 'Page.render'));
		await search(page, '/walk$|^write/');
		await expectText(page, '#controls', /^35% matched/);
		await page.keyboard.press('0');
		await expectText(page, '#controls', /^Search$/);
	});

	test('brings a match into view, and says which options made the picture', async page => {
		const stack = Array.from({length: 200}, (_, i) => `a/B.m${i}`).join(';');
		await open(page, output('svg', 'convert', '--where', 'a=<b', '-X', '*gone', pprof([['cpu', 0, 1, 10, 'a=<b', stack]])));
		await expectText(page, '#facts', / · --where a=<b -X \*gone$/);
		await search(page, 'm190');
		await eventually(async () => {
			const {y, fill} = await box(page, 'm190');
			assert.ok(fill === MATCH && y > 80 && y < 660, `it is at ${y}`);
		});
	});

	test('follows the window, and shortens the package before the method', async page => {
		await open(page, shop);
		for (const [width, label] of [[580, 'Tree.walk'], [320, 'walk']]) {
			await page.setViewportSize({width, height: 700});
			await eventually(async () => assert.equal((await box(page, 'Tree.walk')).label, label));
		}
		assert.equal((await box(page, 'all (')).width, 295);
	});

	test('opens a tall graph at its root, with the heading in sight', async page => {
		const stack = Array.from({length: 200}, (_, i) => `a/B.m${i}`).join(';');
		await open(page, output('svg', 'convert', pprof([['cpu', 0, 1, 10, 'a=b', stack]])));
		const root = await box(page, 'all (');
		assert.ok(root.y > 600 && root.bottom <= 700, `the root is at ${root.y}`);
		assert.ok((await page.locator('#title').boundingBox()).y > 0);
	});

	test('draws code that vanished in a comparison', async page => {
		await expectSamePictures(page, output('svg', 'diff', BEFORE, AFTER));
		await expectText(page, '#key', /gone.*same.*new/);
		const gone = await box(page, 'Old.gone');
		assert.match(gone.title, /30% → 0%, −30 pt/);
		assert.equal(Math.round(gone.width), Math.round(0.15 * 1176) - 1);
		await expectSamePictures(page, output('svg', 'diff', '--absolute', BEFORE, AFTER));
		assert.match((await box(page, 'Page.render')).title, /5 s → 8 s, \+3 s/);
	});

	test('keeps hostile names as text', async page => {
		page.on('dialog', () => assert.fail('a name ran as a script'));
		await open(page, output('svg', 'convert', '--title', HOSTILE_NAMES[1], HOSTILE));
		assert.equal(await page.locator('#title').textContent(), HOSTILE_NAMES[1]);
		assert.deepEqual((await boxes(page)).slice(1, 5).map(({label}) => label), HOSTILE_NAMES);
		assert.equal(await page.locator('script, img').count(), 1);
	});
});

// Tests the viewer's figures and searches when several choices are combined.

import assert from 'node:assert/strict';
import {readFileSync, writeFileSync} from 'node:fs';
import {browserSuite, clickBox, downloadedText, eventually, expectBox, expectText, open, point, press, rows, type, withKey} from './browser.js';
import {AFTER, BEFORE, cpu, output, pprof, scratchPath, SHOP} from './profiles.js';

const MIXED = pprof([
	cpu(0, 3, 'main', 'start|native;call_stub|stub;a/B.run;read|native;vfs_read|kernel'),
	cpu(0, 2, 'main', 'start|native;call_stub|stub;a/B.run;jni|native;a/B.back'),
	cpu(0, 4, 'main', 'start|native;call_stub|stub;a/C.run'),
	cpu(0, 5, 'GC Thread#0', 'start|native;[libjvm.so]|native'),
	cpu(0, 6, 'C2 CompilerThread0', 'start|native;[libjvm.so]|native'),
	cpu(0, 7, 'other', '[truncated]|marker;work|native'),
]);

function options(page, label) {
	return page.getByLabel(label, {exact: true}).locator('option').allTextContents();
}

browserSuite('figures', test => {
	const shop = output('html', 'convert', SHOP);
	const diff = output('html', 'diff', BEFORE, AFTER);

	test('compares what is left after a stack is hidden', async page => {
		await open(page, diff);
		await withKey(page, 'Control', () => clickBox(page, 0.1, 2));
		await expectBox(page, 0.5, 0, /^all Total 100% → 100%/);
		await expectBox(page, 0.6, 2, /Page.render Total 62.5% → 80%, \+17.5 pt/);
		await expectText(page, '.facts', /cpu: 10 s → 20 s 2 s → 10 s of it in hidden stacks/);
	});

	test('says so if one side of a comparison is empty', async page => {
		await open(page, `${shop}#range=2000-3000&baseline=0-2000`);
		await expectText(page, '.stage', /^There is nothing to compare: the later side has no samples/);
		await open(page, `${shop}#range=0-2000&baseline=2000-3000`);
		await expectText(page, '.stage', /the earlier side has no samples/);
	});

	test('gives threads and pools their shares of the range, without hidden stacks', async page => {
		await open(page, `${shop}#range=5000-10000`);
		assert.deepEqual(await options(page, 'thread'), ['All threads', 'worker-2 (60%)', 'batch (40%)', 'worker-1 (0%)']);
		await withKey(page, 'Control', () => clickBox(page, 0.9, 2));
		assert.deepEqual(await options(page, 'pool'), ['All pools', 'worker-N (85.7%)', 'batch (14.3%)']);
	});

	test('drops a thread or a search that the next event lacks', async page => {
		await open(page, `${shop}#thread=batch&search=walk`);
		await page.getByLabel('event').selectOption('wall');
		await expectText(page, '.findings', /Db.query 75%/);
		assert.equal(new URL(page.url()).hash, '#event=wall');
	});

	test('shows under "Java only" what --java-only gives', async page => {
		const table = async url => {
			await open(page, url);
			return (await rows(page)).sort();
		};
		for (const grouping of [[], ['-t'], ['--classify']]) {
			const pressed = await table(`${output('html', 'convert', ...grouping, MIXED)}#view=methods&leaf=1&java=1`);
			assert.deepEqual(pressed, await table(`${output('html', 'convert', ...grouping, '--java-only', MIXED)}#view=methods&leaf=1`));
			assert.ok(pressed.includes('18.5% 50 ms 18.5% 50 ms [gc]'), pressed.join('\n'));
		}
	});

	test('hides the same samples with and without "Java only"', async page => {
		await open(page, output('html', 'convert', MIXED));
		await point(page, 0.75, 3);
		await type(page, 'X', 'j');
		await expectText(page, '.chips', /^hidden stack B.run$/);
		await expectBox(page, 0.5, 0, /^all Total 220 ms/);
		await point(page, 0.1, 1);
		await type(page, 'X', 'j');
		await expectText(page, '.chips', /^hidden stack B.run hidden stack \[gc\]$/);
		await expectBox(page, 0.5, 0, /^all Total 170 ms/);
	});

	test('keeps self time and callers right under -o tree --reverse', async page => {
		await open(page, output('html', 'convert', '-o', 'tree', '--reverse', SHOP));
		assert.deepEqual((await rows(page)).slice(1, 4),
			['40% 4 s com/shop/Tax.rate', '30% 3 s com/shop/Cart.total', '30% 3 s java/lang/Thread.run']);
		await press(page, 'From leaves');
		assert.equal((await rows(page))[1], '95% 9.5 s java/lang/Thread.run');
		await type(page, 'm');
		assert.equal((await rows(page))[0], '40% 4 s 40% 4 s com/shop/Tax.rate');
	});

	test('writes its choices into a saved SVG', async page => {
		await open(page, `${output('html', 'convert', '-X', '*walk', SHOP)}#pool=worker-N&range=0-8000&hide=frame::write&search=tax&java=1`);
		const saved = await downloadedText(page, () => press(page, 'Save SVG'));
		assert.match(saved, /-X \*walk<.*>pool worker-N · range 0 s to 8 s · hidden frame write · Java only · search tax: 50% matched</);
	});

	test('searches both sides, and with spaces and suffixes', async page => {
		await open(page, diff);
		await page.getByLabel('Search').fill('gone');
		await expectText(page, '.found', /^30% → 0% matched$/);
		await open(page, shop);
		for (const [text, share] of [[' tax.rate ', 40], ['shop rate', 40], ['_[k]', 20], ['vfs_write_[k]', 20], ['total_[1]', 5]]) {
			await page.getByLabel('Search').fill(text);
			await expectText(page, '.found', new RegExp(`^${share}% matched$`));
		}
		await press(page, '.*');
		await page.getByLabel('Search').fill('_[k]$');
		await expectText(page, '.found', /^20% matched$/);
	});

	test('leaves no regular expression behind, and keeps the next button in place', async page => {
		await open(page, shop);
		await point(page, 0.1, 3);
		await type(page, 'e');
		await expectText(page, '.found', /^40% matched$/);
		await page.getByLabel('Search').fill('TAX');
		await expectText(page, '.found', /^40% matched$/);
		for (const width of [1200, 900, 400]) {
			await page.setViewportSize({width, height: 700});
			await page.evaluate(() => location.hash = 'search=TAX&regex=');
			await expectText(page, '.found', /matched$/);
			const next = page.getByRole('button', {name: '›', exact: true});
			const place = await next.boundingBox();
			await next.click();
			await expectText(page, '.found', /1 of 2$/);
			assert.deepEqual(await next.boundingBox(), place);
		}
		await press(page, '.*');
		await type(page, 'Escape');
		assert.equal(await page.getByRole('button', {name: '.*'}).getAttribute('aria-pressed'), 'false');
	});

	test('brings a match into view, and fits a long trail into 400 pixels', async page => {
		const stack = Array.from({length: 300}, (_, i) => `com/shop/RatherLongClassName${i}.method${i}`).join(';');
		await open(page, output('html', 'convert', pprof([cpu(0, 1, 'main', stack), cpu(0, 5, 'main', 'a/B.c')])));
		await page.getByLabel('Search').fill('method250');
		await eventually(async () => assert.ok(await page.$eval('.flame', ({scrollTop, clientHeight}) =>
			scrollTop <= 49 * 17 && 50 * 17 <= scrollTop + clientHeight)));
		await type(page, 'Enter');
		await expectText(page, '.trail', /method250 10 ms/);
		const rights = await page.$$eval('.trail > *', parts => parts.map(part => part.getBoundingClientRect().right));
		assert.ok(rights.length > 5 && Math.max(...rights) <= 400, String(rights));
		assert.equal(await page.$eval('html', html => html.scrollWidth), 400);
	}, {viewport: {width: 400, height: 700}});

	test('says that a file is truncated, wherever it was cut', async page => {
		const text = readFileSync(new URL(shop), 'utf8');
		for (const length of [text.indexOf('</style>') - 99, text.indexOf('application/gzip') + 99, text.length - 999]) {
			const path = scratchPath('html');
			writeFileSync(path, text.slice(0, length));
			await page.goto(`file://${path}`);
			await expectText(page, 'body', /^This file is truncated/);
		}
	}, {everywhere: true});
});

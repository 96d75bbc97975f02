// Tests the web UI's fleet views, against a server that was sent profiles with known answers.

import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';
import {browserSuite, expectText, press, rows} from './browser.js';
import {server} from './service.js';

const ODD_HOST = 'd "<b>\'';

// Each profile spans ten seconds, so 1,000 samples are a core.
function push(to, labels, samples) {
	to.push(labels, Object.entries(samples)
		.map(([method, count]) => ['cpu', 0, count, 10 * count, 'thread=main', `app/Main.run;app/${method}`]));
}

function fill(to) {
	for (const host of ['a', 'b', 'c'])
		push(to, {host, service: 'cart', version: 1}, {'Cart.total': 800, 'Json.write': 200});
	push(to, {host: ODD_HOST, service: 'cart', version: 2}, {'Cart.total': 800, 'Json.write': 200, 'Log.flush': 1000});
	push(to, {host: 'e', service: 'search', version: 7}, {'Json.write': 500});
}

browserSuite('fleet', (test, setting) => {
	const fleet = server(setting, fill);
	const emptyServer = server(setting);
	const requestServer = server(setting, to => to.ask('ingest', readFileSync(new URL('../fuzz/ingest/v2.bin', import.meta.url))));
	const open = async (page, query = '') => (await fleet()).open(page, `span=1699999990-1700000020${query}`);

	test('lists the costliest services and methods in cores', async page => {
		await open(page);
		await press(page, 'Costs');
		await expectText(page, '[aria-label="Costliest services"] tbody', /^90.9% 5 cores cart 9.1% 0.5 cores search$/);
		await expectText(page, '[aria-label="Costliest methods"] tbody',
			/^58.2% 3.2 cores 3.2 cores app\/Cart.total 23.6% 1.3 cores 1.3 cores app\/Json.write/);
		await press(page, 'app/Log.flush');
		await expectText(page, '.trail', /^app\/Log.flush 10 s, 18.2%. Callers/);
	});

	test('gives each service a root of its own', async page => {
		await open(page, '#view=tree');
		assert.match((await rows(page))[1], /^90.9% 50 s \[?cart\]?$/);
	});

	test('finds the host that differs, and compares it with its peers', async page => {
		await open(page);
		await press(page, 'Outliers');
		await expectText(page, '.tables tbody tr', /2 cores 1 core d "<b>' cart 3 peers app\/Log.flush 50% against 0%$/);
		await press(page, ODD_HOST);
		await expectText(page, '.findings', /^Grew most Log.flush \+50 pt 0% → 50%$/);
		assert.equal(await page.locator('.viewer h1').textContent(), `cart: host others → ${ODD_HOST}`);
	});

	test('compares one version with another', async page => {
		await open(page, '&where=service=cart');
		await page.getByLabel('Compare by').selectOption('version');
		await expectText(page, '.sides', /^1: 3 cores on 3 hosts → 2: 2 cores on 1 host$/);
		await press(page, 'Methods');
		assert.match((await rows(page))[0], /\+50 pt .*Log.flush$/);
	});

	test('shows a regression on the first page, and compares its versions', async page => {
		const deploy = {namespace: '', start: 1700000000, from: 1699999990, to: 1700000020, running: true, error: null};
		await page.route('**/api/v1/regressions*', route => route.fulfill({json: {deploys: [
			{...deploy, service: 'search', before: '6', after: '7', verdict: 'clear', summary: 'Nothing grew.'},
			{...deploy, service: 'cart', before: '1', after: '2', verdict: 'regression', summary: '<b>Log.flush grew.'},
		]}}));
		await open(page);
		await expectText(page, '.deploys', /^Regression cart 1 → 2 <b>Log.flush grew. Deployed at .* 1 deploy without an alarm in the last day$/);
		await press(page, 'cart 1 → 2');
		await expectText(page, '.findings', /^Grew most Log.flush \+50 pt 0% → 50%$/);
		assert.equal(await page.locator('.deploys').count(), 1);
	});

	test('shows only the slow requests, or one trace', async page => {
		await (await requestServer()).open(page, 'span=1769868300-1769868310');
		await page.getByLabel('Slow requests').selectOption('100ms');
		await expectText(page, '.viewer h1', /^All services, requests over 100ms$/);
		await expectText(page, '.warnings', /^about 5 requests were slower than 100ms.* only the 4 /);
		await page.getByLabel('Filter').fill(`trace_id=${'f201495a95a16133'.repeat(2)}`);
		await page.keyboard.press('Enter');
		await expectText(page, '.viewer h1', /^trace_id=f201/);
		await press(page, 'Methods');
		assert.match((await rows(page))[0], /200 ms /);
	});

	test('waits for the first profile, and fits a narrow screen', async page => {
		await (await emptyServer()).open(page, 'span=all');
		await expectText(page, '.notice', /^Nothing is stored yet/);
		push(await emptyServer(), {host: 'a', service: 'cart'}, {'Cart.total': 1});
		await expectText(page, '.findings', /Cart.total 100%/);
		assert.ok(await page.$eval('html', html => html.scrollWidth <= html.clientWidth));
	}, {viewport: {width: 390, height: 700}});
}, {hasServer: true});

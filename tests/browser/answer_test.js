// Tests the first screen of the viewer: its findings, its folds, hot lines and requests.

import assert from 'node:assert/strict';
import {browserSuite, clickBox, expectAccessible, expectBox, expectText, open, press, rows, type} from './browser.js';
import {cpu, output, pprof, requestRows, TOMCAT} from './profiles.js';

const FORMAT = 'java/lang/String.format;java/util/Formatter.format;java/util/Formatter.parse';
const render = line => `${TOMCAT};shop/Page.render|c2|${line}|Page.java`;

// Page.render has 70%, nearly all of it in the JDK. The compiler's threads have 8%.
const SERVER = pprof([
	cpu(0, 500, 'exec-1', `${render(53)};${FORMAT}`),
	cpu(0, 150, 'exec-1', `${render(57)};java/lang/StringBuilder.append`),
	cpu(0, 50, 'exec-1', `${render(60)};shop/Page.render|c2|52|Page.java`),
	cpu(0, 220, 'exec-1', `${TOMCAT};shop/Tax.rate`),
	cpu(0, 80, 'C2 CompilerThread0', 'clone3|native|0|libc.so.6;[libjvm.so]|native|0|libjvm.so'),
]);
const REQUESTS = pprof(requestRows(0));

browserSuite('answer', test => {
	const server = output('html', 'convert', SERVER);
	const requests = output('html', 'convert', REQUESTS);

	test('charges samples to the application, and to their leaves with a click', async page => {
		await open(page, `${server}#view=methods`);
		await expectText(page, '.findings',
			/^Most time in Page.render 70% 7 s, mostly in String.format, at line 53 Tax.rate 22% 2.2 s \[jit\] 8% 800 ms, the JIT compilers$/);
		assert.deepEqual((await rows(page)).slice(0, 3),
			['70% 7 s 70% 7 s shop/Page.render', '22% 2.2 s 22% 2.2 s shop/Tax.rate', '8% 800 ms 8% 800 ms [jit]']);
		await press(page, 'By leaf');
		assert.equal((await rows(page))[0], '50% 5 s 50% 5 s java/util/Formatter.parse');
		await type(page, 'w');
		await press(page, '[jit]');
		await expectText(page, '.trail', /^\[jit\] 800 ms, 8%/);
		await open(page, output('html', 'convert', '-s', SERVER));
		await expectText(page, '.findings', /^Most time in Page.render 70%/);
		await expectBox(page, 0.5, 2, /^Page.render Total/);
	});

	test('folds frameworks, and opens a fold by a click, a key or a switch', async page => {
		await open(page, server);
		await expectBox(page, 0.5, 1, /^63 folded frames: click to unfold Total 10 s, 100% clone3 call_stub .* … .*Valve59.invoke$/);
		await expectBox(page, 0.5, 2, /^shop\/Page.render Total 7 s/);
		await clickBox(page, 0.3, 3);
		await expectBox(page, 0.3, 5, /^java\/util\/Formatter.parse /);
		await press(page, /^3 unfolded frames/);
		await page.mouse.move(0, 0);
		await type(page, 'ArrowUp', 'Enter');
		await expectText(page, '.chips', /^63 unfolded frames$/);
		// The application's frames stay in sight.
		assert.ok(await page.$eval('.flame', flame => flame.scrollTop < 17 * 5));
		await press(page, 'Fold');
		await expectBox(page, 0.5, 2, /^call_stub /);
		await type(page, 'o', 't');
		assert.deepEqual((await rows(page)).slice(1, 3), ['100% 10 s + 63 frames: clone3 … Valve59.invoke', '70% 7 s shop/Page.render']);
		await page.getByLabel('Search').fill('Valve30');
		assert.match((await rows(page)).join('\n'), /Valve29.invoke\n92% 9.2 s org\/apache\/catalina\/Valve30.invoke\n/);
	}, {everywhere: true});

	test('opens a method to its hot lines, and marks it among its callers', async page => {
		await open(page, server);
		await press(page, 'Page.render');
		await expectText(page, '.lines tbody', /^50% Page.java:53 String.format 15% Page.java:57 StringBuilder.append 5% Page.java:52$/);
		const {x, y, width, height} = await page.locator('.outline.subject').boundingBox();
		await page.mouse.move(Math.round(x + width / 2), Math.round(y + height / 2));
		await expectText(page, '.viewer > .tooltip', /^shop\/Page.render Total 7 s/);
		await press(page, 'Tax.rate');
		assert.equal(await page.locator('.lines').count(), 0);
	});

	test('names the cause of slow requests, and leads to the slowest', async page => {
		await open(page, requests);
		await expectText(page, '.verdict', /^Slow requests Cause: waiting for db-2:5432 in shop\/Db.query It held up 4 of 40 requests /);
		await expectText(page, '.findings', /Most time in Db.query 100% 1.24 s, mostly waiting for the network in Socket.read, on db-2:5432, at line 31$/);
		await press(page, /^Cause/);
		await expectText(page, '.chips', /^request GET \/order 235 ms$/);
		await type(page, 'u');
		await expectText(page, '[aria-label=Endpoints] tbody', /^40 10 ms 10 ms 235 ms 235 ms 4 GET \/order$/);
		await page.getByRole('row', {name: /^215 ms .* waiting for db-2:5432/}).getByRole('button').press('Enter');
		await expectText(page, '.facts', /wall: 215 ms/);
		await open(page, output('html', 'convert', '--slower-than', '220ms', REQUESTS));
		await expectText(page, '.verdict', /It held up 2 of 40 requests/);
		await expectText(page, '.facts', /wall: 460 ms .* --slower-than 220ms$/);
	});

	test('names the path that holds a leak', async page => {
		const heap = sessions => pprof([
			['retained', 0, sessions, sessions, 'a=b', '[static]|marker;shop/Login.SESSIONS|java;java.util.HashMap|class;shop.Session|class'],
			['retained', 0, 1, 50, 'a=b', '[static]|marker;shop/Catalog.ALL|java;byte[]|class'],
		]);
		await open(page, output('html', 'diff', heap(1), heap(22)));
		await expectText(page, '.findings', /^Grew most \[static\] › shop\/Login.SESSIONS › java.util.HashMap › shop.Session \+20 MiB /);
		await page.locator('.findings button').click();
		await expectText(page, '.trail', /Session 977 KiB → 21 MiB/);
	});

	test('finds a method that grew through its callees', async page => {
		const side = (each, rest) => pprof([
			...Array.from({length: 10}, (_, i) => cpu(0, each, 'main', `shop/Main.run;shop/Web.get;shop/Cart.total;shop/Rule${i}.apply`)),
			cpu(0, rest, 'main', 'shop/Main.run;shop/Page.render'),
		]);
		await open(page, output('html', 'diff', side(20, 800), side(59, 410)));
		await expectText(page, '.findings', /^Grew most Cart.total \+39 pt 20% → 59% with its callees Rule\d.apply \+3.9 pt/);
	});

	test('has no serious fault of accessibility in any view', async page => {
		await open(page, `${requests}#timeline=1&heat=1&search=query`);
		await expectAccessible(page);
		for (const keys of ['t', 'm', 'u', 'd', '?']) {
			await type(page, keys);
			await expectAccessible(page);
		}
		await open(page, `${server}#view=callers&hide=frame::clone3`);
		await expectAccessible(page);
	});
});

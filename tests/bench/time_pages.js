// Opens our page and async-profiler's in turn, and zooms both at the same boxes. Prints rows of
// "ours|theirs open|in|out MILLISECONDS", each from the input to the frame that shows the result.
// Usage: time_pages.js OURS.html THEIRS.html

import {launchBrowser} from '../browser/browser.js';

const ROUNDS = 2;
// As a part of the width, and rows above the root.
const BOXES = [[0.2, 5], [0.5, 7], [0.8, 9]];
const PAGES = [
	{name: 'ours', path: process.argv[2], rowHeight: 17},
	{name: 'theirs', path: process.argv[3], rowHeight: 16},
];

// Runs in the page. Both viewers draw labels with fillText, so its first call marks a new picture.
function watchDrawing() {
	const {prototype} = CanvasRenderingContext2D;
	const {fillText} = prototype;
	let start = 0;
	for (const type of ['click', 'keydown'])
		addEventListener(type, event => start = event.timeStamp, true);
	window.expectPicture = () => {
		window.picture = new Promise(resolve => {
			prototype.fillText = function (...text) {
				prototype.fillText = fillText;
				this.fillText(...text);
				requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
			};
		});
	};
	window.expectPicture();
}

async function timePage(browser, {name, path, rowHeight}) {
	const page = await browser.newPage({viewport: {width: 1600, height: 1000}});
	const time = async (step, action) => {
		await action();
		console.log(name, step, await page.evaluate(() => window.picture));
		await page.waitForTimeout(100); // for any redraw that follows a change of layout
		await page.evaluate(() => window.expectPicture());
	};
	await page.addInitScript(watchDrawing);
	await time('open', () => page.goto(`file://${path}`, {timeout: 0}));
	await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
	const {x, y, width, height} = await page.locator('canvas:visible').boundingBox();
	for (const [part, row] of BOXES) {
		await time('in', () => page.mouse.click(x + part * width, y + height - (row + 0.5) * rowHeight));
		await time('out', () => page.keyboard.press('0'));
	}
	await page.close();
}

const browser = await launchBrowser();
for (let round = 0; round < ROUNDS; round++) {
	for (const page of PAGES)
		await timePage(browser, page);
}
await browser.close();

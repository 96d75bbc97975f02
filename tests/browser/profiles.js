// Profiles whose answers are known by construction, and the files that Smolder makes of them.

import {execFileSync} from 'node:child_process';
import {mkdtempSync, rmSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join} from 'node:path';

export const BUILD = process.env.BUILD ?? new URL('../../build', import.meta.url).pathname;
export const SMOLDER = join(BUILD, 'smolder');

const scratch = mkdtempSync(join(tmpdir(), 'smolder-browser-'));
process.on('exit', () => rmSync(scratch, {recursive: true}));
let files = 0;

export function scratchPath(extension) {
	return join(scratch, `${++files}.${extension}`);
}

// Rows as make_pprof.c reads them.
export function pprof(rows) {
	const path = scratchPath('pprof');
	const input = rows.map(row => `${row.join('\t')}\n`).join('');
	writeFileSync(path, execFileSync(join(BUILD, 'make-pprof'), {input}));
	return path;
}

// The URL of the file that a command writes.
export function output(extension, ...command) {
	const path = scratchPath(extension);
	execFileSync(SMOLDER, [...command, '-f', path], {stdio: 'pipe'});
	return `file://${path}`;
}

const RUN = 'java/lang/Thread.run|interpreted';

function cpu(startMs, count, thread, stack) {
	return ['cpu', startMs, count, 10 * count, `thread=${thread},tid=${thread.length}`, stack];
}

// From the left: [truncated] 5%, Cart.total 50%, Page.render 30%, Tree.walk 15%.
export const SHOP = pprof([
	cpu(1000, 300, 'worker-1', `${RUN};com/shop/Cart.total;com/shop/Tax.rate|inlined`),
	cpu(1000, 150, 'worker-1', `${RUN};com/shop/Cart.total`),
	cpu(1000, 50, 'worker-1', `${RUN};com/shop/Cart.total|c1`),
	cpu(7000, 100, 'worker-2', `${RUN};com/shop/Page.render;com/shop/Tax.rate|inlined`),
	cpu(7000, 200, 'worker-2', `${RUN};com/shop/Page.render;write|native;vfs_write|kernel`),
	cpu(7000, 150, 'batch', `${RUN};com/shop/Tree.walk;com/shop/Tree.walk;com/shop/Tree.walk`),
	cpu(7000, 50, 'batch', '[truncated]|marker;com/shop/Deep.leaf'),
	['wall', 0, 1, 6000, 'thread=worker-1,state=net', `${RUN};com/shop/Db.query`],
	['wall', 8000, 1, 2000, 'thread=worker-2,state=monitor', `${RUN};com/shop/Cart.add`],
	['wall', 0, 1, 10000, 'thread=worker-3,state=park,idle=true', `${RUN};com/shop/Pool.take`],
]);

// In shares, Cart.total grows from 20% to 50%, Old.gone (30%) becomes Young.born (10%), and
// Page.render falls from 50% to 40%, though its time grows.
export const BEFORE = pprof([
	cpu(0, 200, 'main', `${RUN};com/shop/Cart.total`),
	cpu(0, 300, 'main', `${RUN};com/shop/Old.gone`),
	cpu(0, 500, 'main', `${RUN};com/shop/Page.render`),
]);
export const AFTER = pprof([
	cpu(0, 1000, 'main', `${RUN};com/shop/Cart.total`),
	cpu(0, 800, 'main', `${RUN};com/shop/Page.render`),
	cpu(0, 200, 'main', `${RUN};com/shop/Young.born`),
]);

// In the order in which they are drawn.
export const HOSTILE_NAMES = ['"\'&amp]]>', '</script><script>alert(1)</script>',
	'<img src=x onerror=alert(1)>', '__proto__'];
export const HOSTILE = pprof(HOSTILE_NAMES.map(name => cpu(0, 10, name, `${name};\u001b[2J\uffff`)));
